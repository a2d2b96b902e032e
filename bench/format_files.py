"""Writes a file of each format at a given size, with the libraries that people write them with."""

import csv
import io
import json
import random
import zipfile
from collections.abc import Callable
from datetime import date, timedelta
from email.message import EmailMessage
from functools import partial
from typing import Any

import docx
import openpyxl
import pptx
import xlwt
from reportlab.pdfgen.canvas import Canvas

_TEXT = """the supplier shall deliver each order within thirty days and the café will pay
for goods that meet agreed terms unless either party gives notice of a change in price or scope"""
_WORDS = _TEXT.split()


def _sentence(seed: int, length: int = 40) -> str:
    return " ".join(random.Random(seed).choices(_WORDS, k=length)).capitalize() + "."


def _row(n: int) -> list[Any]:
    return [n, f"Item {n}", _sentence(n % 500, 4), n * 1.25, date(2020, 1, 1) + timedelta(n % 999)]


def _saved(save: Callable[[io.BytesIO], object]) -> bytes:
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def _docx(sections: int) -> bytes:
    document = docx.Document()
    # Adding at the end takes time in proportion to the document.
    end = document.add_paragraph()
    for n in range(sections):
        end.insert_paragraph_before(f"Section {n}")._p.style = "Heading1"
        for part in range(4):
            end.insert_paragraph_before(_sentence(4 * n + part)).add_run(" Agreed.").bold = True
        if n % 5 == 0:
            table = document.add_table(3, 3)
            for index, cell in enumerate(table._cells):
                cell.text = f"Cell {n}.{index}"
            end._p.addprevious(table._tbl)
    return _saved(document.save)


def _pptx(slides: int) -> bytes:
    deck = pptx.Presentation()
    for n in range(slides):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = f"Slide {n}"
        slide.placeholders[1].text = "\n".join(_sentence(5 * n + line, 10) for line in range(5))
        slide.notes_slide.notes_text_frame.text = _sentence(n)
    return _saved(deck.save)


def _xlsx(rows: int) -> bytes:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Orders")
    for n in range(rows):
        sheet.append(_row(n))
    return _saved(book.save)


def _xls(rows: int) -> bytes:
    book = xlwt.Workbook()
    sheet = book.add_sheet("Orders")
    styles = [xlwt.easyxf(num_format_str=code) for code in ("0", "@", "@", "#,##0.00", "m/d/yy")]
    for n in range(rows):
        for column, value in enumerate(_row(n)):
            sheet.write(n, column, value, styles[column])
    return _saved(book.save)


def _ods(rows: int) -> bytes:
    names = ("office", "table", "text")
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in names)
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>".format
    body = "".join(
        f"<table:table-row>{''.join(map(cell, _row(n)))}</table:table-row>" for n in range(rows)
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        table = f'<table:table table:name="Orders">{body}</table:table>'
        archive.writestr(
            "content.xml", f"<office:document-content {spaces}>{table}</office:document-content>"
        )
    return file.getvalue()


def _delimited(separator: str, rows: int) -> bytes:
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(map(_row, range(rows)))
    return file.getvalue().encode()


def _pdf(pages: int) -> bytes:
    canvas = Canvas(None)
    for page in range(pages):
        for line in range(50):
            canvas.drawString(50, 780 - 14 * line, _sentence(50 * page + line, 12))
        canvas.showPage()
    return bytes(canvas.getpdfdata())


def _html(sections: int) -> bytes:
    table = "".join(
        "<tr>" + "".join(f"<td>{cell}</td>" for cell in _row(n)) + "</tr>" for n in range(3)
    )
    body = "".join(
        f'<div class="part"><h2>Section {n}</h2><p>{_sentence(n)} <a href="/{n}">More</a></p>'
        f"<ul><li>{_sentence(n, 8)}</li><li><b>Agreed</b></li></ul><table>{table}</table></div>"
        for n in range(sections)
    )
    return f"<!doctype html><html><title>Terms</title><body>{body}</body></html>".encode()


def _prose(heading: str, sections: int) -> bytes:
    parts = (
        f"{heading.format(n)}\n\n{_sentence(n, 80)}\n\n{_sentence(-n, 80)}\n\n"
        for n in range(sections)
    )
    return "".join(parts).encode()


def _eml(sections: int) -> bytes:
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "a@example.com", "b@example.com", "Terms"
    message.set_content(_prose("Point {}", sections).decode())
    return bytes(message)


def _json(rows: int) -> bytes:
    return json.dumps(
        [_row(n) for n in range(rows)], default=str, indent=1, ensure_ascii=False
    ).encode()


def _xml(rows: int) -> bytes:
    items = (
        f'<item id="{n}"><name>Item {n}</name><note>{_sentence(n)}</note></item>\n'
        for n in range(rows)
    )
    return f"<items>\n{''.join(items)}</items>".encode()


# By suffix: the writer, and its argument for the small and for the large file.
WRITERS: dict[str, tuple[Callable[[int], bytes], int, int]] = {
    "docx": (_docx, 3, 500),
    "xlsx": (_xlsx, 30, 10_000),
    "html": (_html, 5, 2_000),
    "pdf": (_pdf, 2, 50),
    "pptx": (_pptx, 5, 300),
    "xls": (_xls, 30, 10_000),
    "ods": (_ods, 30, 10_000),
    "csv": (partial(_delimited, ","), 30, 100_000),
    "tsv": (partial(_delimited, "\t"), 30, 100_000),
    "eml": (_eml, 2, 5_000),
    "md": (partial(_prose, "## Section {}"), 1, 10_000),
    "rst": (partial(_prose, "Section {}\n============="), 1, 10_000),
    "txt": (partial(_prose, "Section {}"), 1, 10_000),
    "json": (_json, 30, 50_000),
    "xml": (_xml, 10, 20_000),
}
