"""Excel 97-2003: a section a sheet, written as xlsx sheets are."""

import io
import math
from typing import Any

import xlrd

from recorpus.errors import BadContent
from recorpus.formats.document import Document, Section
from recorpus.formats.number_formats import BUILT_IN, Shower, general, number_format
from recorpus.formats.signatures import ENCRYPTED, OLE, mislabelled
from recorpus.formats.tables import paragraphs, table_text

# Before Excel 5, a file was bare records, the first of which has this type.
_FIRST_RECORD = b"\x09"


def read(data: bytes) -> Document:
    book = _open(data)
    codes = {key: entry.format_str for key, entry in book.format_map.items() if entry.format_str}
    # For the fixed codes, xlrd has stand-ins of its own.
    codes |= {key: code for key, code in BUILT_IN.items() if key not in (5, 6, 7, 8, 42, 44)}
    showers = {
        style.xf_index: number_format(codes.get(style.format_key, ""), bool(book.datemode))
        for style in book.xf_list
    }
    sections, hidden = [], []
    for index in range(book.nsheets):
        sheet = book.sheet_by_index(index)
        table = table_text([_cell(cell, showers) for cell in row] for row in sheet.get_rows())
        notes = [note.text for _, note in sorted(sheet.cell_note_map.items())]
        sections.append(Section(paragraphs([table, *notes]), sheet=sheet.name))
        if sheet.visibility:
            hidden.append(sections[-1].text)
        book.unload_sheet(index)
    return Document(tuple(sections), hidden=tuple(hidden))


def _open(data: bytes) -> Any:
    if not data.startswith((OLE, _FIRST_RECORD)):
        raise BadContent(mislabelled(data, "xls"))
    try:
        return xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )
    except xlrd.XLRDError as error:
        reason = ENCRYPTED if "encrypted" in str(error) else mislabelled(data, "an xls workbook")
        raise BadContent(reason) from error
    except (xlrd.compdoc.CompDocError, IndexError) as error:
        raise BadContent("corrupt or cut short: the workbook's records are incomplete") from error


def _cell(cell: Any, showers: dict[int, Shower]) -> str:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE) and math.isfinite(cell.value):
        return showers.get(cell.xf_index, general)(cell.value)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
    return str(cell.value)
