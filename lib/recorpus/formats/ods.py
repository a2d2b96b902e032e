"""OpenDocument spreadsheets: a section a sheet. The file holds each cell as it was shown."""

from collections.abc import Iterator

from recorpus.errors import BadContent
from recorpus.formats import limits
from recorpus.formats.archive import Archive
from recorpus.formats.document import Document, Section
from recorpus.formats.markup import Element, attribute, local_name, release
from recorpus.formats.number_formats import general, show
from recorpus.formats.properties import read_properties
from recorpus.formats.signatures import ENCRYPTED
from recorpus.formats.tables import paragraphs, table_text

_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
_MANIFEST = "META-INF/manifest.xml"


def read(data: bytes) -> Document:
    archive = Archive(data, "ods")
    if _MANIFEST in archive and b":encryption-data" in archive.read(_MANIFEST):
        raise BadContent(ENCRYPTED)
    if "mimetype" not in archive or b"spreadsheet" not in archive.read("mimetype"):
        raise BadContent("mislabelled: not ods but another kind of zip archive")
    metadata = read_properties(archive.tree("meta.xml").iter()) if "meta.xml" in archive else {}
    sheets = list(_sheets(archive))
    hidden = tuple(sheet.text for sheet, is_hidden in sheets if is_hidden)
    sections = tuple(sheet for sheet, _ in sheets)
    return Document(sections, metadata.get("title", ""), metadata, hidden=hidden)


def _sheets(archive: Archive) -> Iterator[tuple[Section, bool]]:
    """Each sheet, and whether it is hidden."""
    hidden_styles = set()
    rows: list[list[str]] = []
    notes: list[str] = []
    repeated = 0
    kinds = "table-row", "table", "table-properties", "annotation", "shapes"
    for element in archive.stream("content.xml", *kinds):
        kind = local_name(element)
        if kind == "table-row":
            # A sheet's unused rest is one empty row, repeated a million times.
            if cells := _cells(element):
                count = int(element.get(_TABLE + "number-rows-repeated", 1))
                repeated += max(count * len(cells) - len(element), 0)
                if repeated > limits.REPEATED_CELLS:
                    raise BadContent(f"too large: over {limits.REPEATED_CELLS:,} repeated cells")
                rows += [cells] * count
            release(element)
        elif kind == "table":
            text = paragraphs([table_text(rows), *notes])
            is_hidden = element.get(_TABLE + "style-name") in hidden_styles
            yield Section(text, sheet=attribute(element, "name")), is_hidden
            rows, notes = [], []
            release(element)
        elif kind == "table-properties":
            if element.get(_TABLE + "display") == "false":
                hidden_styles.add(attribute(element.getparent(), "name"))
        else:
            notes.append("\n".join(map(_inline, element.iter(_PARAGRAPH))))
            element.clear()


def _cells(row: Element) -> list[str]:
    cells: list[str] = []
    column = 0
    for cell in row:
        count = int(cell.get(_TABLE + "number-columns-repeated", 1))
        if cell.tag == _TABLE + "table-cell" and (text := _cell(cell)):
            if column + count > limits.COLUMNS:
                raise BadContent(f"too large: more than {limits.COLUMNS:,} columns")
            cells += [""] * (column - len(cells)) + [text] * count
        column += count
    return cells


def _cell(cell: Element) -> str:
    if day := cell.get(_OFFICE + "date-value"):
        return day.removesuffix("T00:00:00").replace("T", " ")
    if shown := " ".join([_inline(line) for line in cell.iter(_PARAGRAPH)]):
        return shown
    # Programs other than office suites may write the value alone.
    return (
        show(cell.get(_OFFICE + "value", ""), general)
        or cell.get(_OFFICE + "string-value")
        or cell.get(_OFFICE + "time-value")
        or cell.get(_OFFICE + "boolean-value", "").upper()
    )


def _inline(element: Element) -> str:
    text = element.text or ""
    for inner in element:
        text += " " if local_name(inner) in ("s", "tab", "line-break") else _inline(inner)
        text += inner.tail or ""
    return text
