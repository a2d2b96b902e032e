"""Word: the body by heading, then notes, comments, headers and footers, with changes accepted."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from recorpus.formats import limits
from recorpus.formats.document import Document, Section
from recorpus.formats.drawing import drawing_blocks
from recorpus.formats.markup import Element, attribute, child, local_name, release
from recorpus.formats.normal import unbroken
from recorpus.formats.outline import Outline
from recorpus.formats.package import Package
from recorpus.formats.tables import paragraphs, table_text
from recorpus.formats.word_styles import Look, Numbering, Styles, integer

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNSEEN = {"del", "moveFrom", "rPr", "pPr", "sdtPr", "sdtEndPr", "instrText", "rt", "sectPr"}
_PLAIN = Look()


class _Block(NamedTuple):
    text: str
    look: Look = _PLAIN
    is_table: bool = False


def read(data: bytes) -> Document:
    package = Package(data, "docx")
    styles, numbering = Styles(package), Numbering(package)
    outline, title = Outline(), ""
    hidden: list[str] = []
    for block in _Story(package, package.main, styles, numbering, hidden).blocks(
        _body(package, styles)
    ):
        if block.look.heading and not block.look.is_title:
            outline.heading(block.look.heading, block.text, block.text + "\n\n")
        else:
            outline.add(block.text + "\n\n")
            if block.look.is_title:
                title = title or block.text

    sections = list(outline.sections())
    # The other parts are small, and are not watched.
    styles.hiding.is_possible = True
    for kinds in ("footnotes", "endnotes"), ("comments",), ("header", "footer"):
        texts = [
            block.text
            for kind in kinds
            for part in sorted(package.linked(package.main, kind))
            for block in _Story(package, part, styles, numbering, hidden).blocks(package.tree(part))
        ]
        # Each section of a document has its own copy of the same header.
        sections.append(Section(paragraphs(dict.fromkeys(texts) if "header" in kinds else texts)))

    metadata = package.properties()
    foreign = package.linked(package.main, "aFChunk")
    warnings = (
        ("it embeds another file that only Word merges in: save it in Word",) if foreign else ()
    )
    title = metadata.get("title") or title or outline.title
    return Document(tuple(sections), title, metadata, warnings, tuple(hidden))


def _body(package: Package, styles: Styles) -> Iterator[Element]:
    """The body's paragraphs and tables, each freed once it has been read."""
    last = None
    for element in package.stream(
        package.main, "p", "tbl", "sdt", "body", watch=styles.hiding.watch
    ):
        body = element if local_name(element) == "body" else element.getparent()
        if body is None or local_name(body) != "body":
            continue
        # The parser runs ahead, so the children after this one may be incomplete.
        for unread in body if last is None else last.itersiblings():
            # lxml takes quadratic time to drop a content control that still holds a whole book.
            for block in _unwrapped([unread], "p", "tbl"):
                yield block
                release(block)
            if unread is element:
                last = element
                break


class _Story:
    """Reads one part that holds paragraphs and tables."""

    def __init__(
        self, package: Package, part: str, styles: Styles, numbering: Numbering, hidden: list[str]
    ) -> None:
        self._package, self._part, self._styles, self._numbering = package, part, styles, numbering
        self._hiding, self._hidden = styles.hiding, hidden

    def blocks(self, elements: Iterable[Element]) -> Iterator[_Block]:
        runs: list[str] = []
        for element in _unwrapped(elements, "p", "tbl"):
            if local_name(element) == "tbl":
                if text := self._table(element):
                    yield _Block(text, is_table=True)
                continue
            boxes: list[_Block] = []
            unseen: list[range] = []
            self._inline(element, runs, boxes, unseen)
            properties = child(element, "pPr")
            look = _PLAIN if properties is None else self._styles.look(properties)
            for span in [range(len(runs))] if look.is_hidden else unseen:
                self._hidden += unbroken("".join(runs[span.start : span.stop]))
            mark = child(properties, "rPr")
            # With its paragraph mark deleted, text runs on into the next paragraph.
            if child(mark, "del") is None and child(mark, "moveFrom") is None:
                label = self._numbering.next_label(look) if look.list_id else ""
                if text := "".join(runs).strip():
                    yield _Block(label + text, look)
                runs = []
            yield from boxes
        if text := "".join(runs).strip():
            yield _Block(text)

    def _inline(
        self, element: Element, runs: list[str], boxes: list[_Block], unseen: list[range]
    ) -> None:
        """`unseen` gains the stretches of `runs` that are hidden."""
        start = None
        for inner in element:
            name = local_name(inner)
            if name == "t":
                runs.append(inner.text or "")
            elif name in _UNSEEN:
                if name == "rPr" and self._hiding.is_possible and self._hiding.hides(inner):
                    start = len(runs)
            elif name in _CHARACTERS:
                runs.append(_CHARACTERS[name])
            elif name == "txbxContent":
                # A heading in a box beside the text does not head what follows the box.
                boxes += [block._replace(look=_PLAIN) for block in self.blocks(inner)]
            elif name in ("chart", "relIds", "txBody"):
                texts = drawing_blocks(self._package, self._part, inner)
                boxes += [_Block(text) for text in texts if text]
            elif name == "textpath" and (text := inner.get("string", "").strip()):
                boxes.append(_Block(text))
            elif name == "AlternateContent":
                before = len(runs), len(boxes)
                for version in inner:
                    if (len(runs), len(boxes)) == before:
                        self._inline(version, runs, boxes, unseen)
            else:
                self._inline(inner, runs, boxes, unseen)
        if start is not None:
            # Word splits a sentence into runs anywhere, and a few letters could not be found again.
            if unseen and unseen[-1].stop == start:
                start = unseen.pop().start
            unseen.append(range(start, len(runs)))

    def _table(self, table: Element) -> str:
        rows: list[list[str]] = []
        nested: dict[int, list[str]] = {}
        for row in _unwrapped(table, "tr"):
            properties = child(row, "trPr")
            if child(properties, "del") is not None:
                continue
            cells = [""] * _columns(child(properties, "gridBefore"))
            for cell in _unwrapped(row, "tc"):
                shape = child(cell, "tcPr")
                merge = child(shape, "vMerge")
                # A cell that a merge covers keeps its old text, unseen.
                covered = merge is not None and attribute(merge, "val") != "restart"
                blocks = [] if covered else list(self.blocks(cell))
                if inner := [block.text for block in blocks if block.is_table]:
                    nested.setdefault(len(rows), []).extend(inner)
                cells.append(" ".join([block.text for block in blocks if not block.is_table]))
                cells += [""] * (_columns(child(shape, "gridSpan")) - 1)
            rows.append(cells)
        return table_text(rows, nested)


def _columns(count: Element | None) -> int:
    return 0 if count is None else min(integer(attribute(count, "val")), limits.COLUMNS)


def _unwrapped(elements: Iterable[Element], *names: str) -> Iterator[Element]:
    """The elements of these names, from inside any content controls and tracked insertions."""
    for element in elements:
        name = local_name(element)
        if name in names:
            yield element
        elif name == "AlternateContent":
            yield from _unwrapped(list(element)[:1], *names)
        elif name not in _UNSEEN and not name.endswith("Pr"):
            yield from _unwrapped(element, *names)
