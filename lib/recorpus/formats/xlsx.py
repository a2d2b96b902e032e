"""Excel: a section a sheet, streamed row by row, then its text boxes, notes and headers."""

import re
from collections.abc import Iterator
from functools import cache

from recorpus.errors import BadContent
from recorpus.formats import limits
from recorpus.formats.document import Document, Section
from recorpus.formats.drawing import drawing_blocks
from recorpus.formats.markup import Element, child, local_name, release, text_of
from recorpus.formats.number_formats import BUILT_IN, Shower, general, number_format, show
from recorpus.formats.package import Package
from recorpus.formats.tables import paragraphs, table_text

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_HEADER_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|.)')


def read(data: bytes) -> Document:
    package = Package(data, "xlsx")
    book = package.tree(package.main)
    from_1904 = any(o.get("date1904") in ("1", "true") for o in book.iter("{*}workbookPr"))
    sheets = _Sheets(package, from_1904)
    sections, hidden = [], []
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        # Sheets of Excel 5 macro code have no part.
        if part := package.target(package.main, sheet):
            sections.append(Section(sheets.text(part), sheet=_unescape(sheet.get("name", ""))))
            if sheet.get("state", "visible") != "visible":
                hidden.append(sections[-1].text)
    metadata = package.properties()
    warning = "some formulas have no stored result: open the file in a spreadsheet and save it"
    warnings = (warning,) * bool(sheets.uncomputed)
    return Document(tuple(sections), metadata.get("title", ""), metadata, warnings, tuple(hidden))


class _Sheets:
    def __init__(self, package: Package, from_1904: bool) -> None:
        self._package = package
        self._strings, self._showers = _shared_strings(package), _showers(package, from_1904)
        self.uncomputed = 0

    def text(self, part: str) -> str:
        margins: list[str] = []
        table = table_text(self._rows(part, margins))
        return paragraphs([table, *_floating(self._package, part), *dict.fromkeys(margins)])

    def _rows(self, part: str, margins: list[str]) -> Iterator[list[str]]:
        """The sheet's rows. Its page headers and footers, met on the way, go into `margins`."""
        for element in self._package.stream(part, "row", "headerFooter"):
            if local_name(element) == "headerFooter":
                margins += [_margin_text(line.text or "") for line in element]
            elif len(element):
                yield self._cells(element)
            release(element)

    def _cells(self, row: Element) -> list[str]:
        strings, showers = self._strings, self._showers
        namespace = row.tag.removesuffix("row")
        stored, inline, formula = namespace + "v", namespace + "is", namespace + "f"
        cells: list[str] = []
        column, cell = -1, row
        # One pass over the cells and their values, in place of an iterator for each cell.
        for node in row.iter(namespace + "c", stored, inline, formula):
            tag = node.tag
            if tag == stored:
                kind = cell.get("t")
                if not (text := node.text):
                    self.uncomputed += kind != "str" and child(cell, "f") is not None
                    continue
                if kind is None or kind == "n":
                    text = show(text, showers.get(cell.get("s"), general))
                elif kind == "s":
                    text = strings[int(text)]
                elif kind == "b":
                    text = "TRUE" if text in ("1", "true") else "FALSE"
                elif kind == "d":
                    text = text.removesuffix("T00:00:00").replace("T", " ")
                else:
                    text = _unescape(text)
            elif tag == inline:
                text = _rich_text(node)
            elif tag == formula:
                # Some writers leave the result empty, and others leave it out.
                self.uncomputed += node.getnext() is None
                continue
            else:
                cell, place = node, node.get("r")
                column = _column(place.rstrip("0123456789")) if place else column + 1
                continue
            if column == len(cells):
                cells.append(text)
            else:
                cells += [""] * (column + 1 - len(cells))
                cells[column] = text
        return cells


def _shared_strings(package: Package) -> list[str]:
    strings = []
    for part in package.linked(package.main, "sharedStrings"):
        for item in package.stream(part, "si"):
            strings.append(_rich_text(item))
            release(item)
    return strings


def _showers(package: Package, from_1904: bool) -> dict[str | None, Shower]:
    """How to write numbers, by a cell's `s` attribute."""
    showers: dict[str | None, Shower] = {}
    for part in package.linked(package.main, "styles"):
        styles = package.tree(part)
        codes = BUILT_IN | {
            int(code.get("numFmtId", 0)): code.get("formatCode", "")
            for code in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            code = codes.get(int(style.get("numFmtId", 0)), "")
            showers[str(index)] = number_format(code, from_1904)
    return showers | {None: showers.get("0", general)}


@cache
def _column(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    if not 0 < number <= limits.COLUMNS:
        raise BadContent(f"corrupt: a cell lies outside the {limits.COLUMNS:,} columns of a sheet")
    return number - 1


def _rich_text(item: Element) -> str:
    """The text without its phonetic guides."""
    text = ""
    for run in item:
        name = local_name(run)
        if name == "t":
            text += run.text or ""
        elif name == "r":
            text += text_of(child(run, "t"))
    return _unescape(text)


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


def _margin_text(line: str) -> str:
    """The left, centre and right of a header, but for any that only numbers the page."""
    thirds = [third for third in re.split("&[LCR]", line.replace("&&", "\0")) if "&P" not in third]
    return _HEADER_CODE.sub("", " ".join(thirds)).replace("\0", "&").strip()


def _floating(package: Package, part: str) -> Iterator[str]:
    for name in package.linked(part, "drawing"):
        yield from drawing_blocks(package, name, package.tree(name))
    # A thread is stored twice: the second time as a note, behind a notice for old versions.
    threaded = set()
    for name in package.linked(part, "threadedComment"):
        for comment in package.tree(name):
            threaded.add(comment.get("ref"))
            yield text_of(child(comment, "text"))
    for name in package.linked(part, "comments"):
        for note in package.tree(name).iter("{*}comment"):
            if note.get("ref") not in threaded:
                yield from map(_rich_text, note.iterchildren("{*}text"))
