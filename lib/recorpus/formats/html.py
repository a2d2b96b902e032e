"""HTML: the page's text, by heading. It is read as a stream, with no tree."""

from dataclasses import dataclass, field

from lxml import etree

from recorpus.errors import BadContent
from recorpus.formats import limits
from recorpus.formats.decoding import decode
from recorpus.formats.document import Document
from recorpus.formats.html_hiding import SHOWN, Hiding, Reasons
from recorpus.formats.html_tables import Block, Table
from recorpus.formats.normal import unbroken
from recorpus.formats.outline import Outline

_UNSEEN = {"script", "style", "template", "noscript", "iframe", "noembed", "noframes", "title"}
_UNSEEN |= {"rt", "rp", "datalist", "xml", "desc", "metadata", "annotation", "annotation-xml"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LINES = {"br", "li", "dt", "dd", "option", "text"}
_SPACED = {"button", "input", "label", "select", "textarea"}
_PARAGRAPHS = {"address", "article", "aside", "blockquote", "body", "caption", "center", "details"}
_PARAGRAPHS |= {"dialog", "div", "dl", "fieldset", "figcaption", "figure", "footer", "form", "hr"}
_PARAGRAPHS |= {"header", "hgroup", "legend", "main", "menu", "nav", "ol", "p", "pre", "section"}
_PARAGRAPHS |= {"summary", "table", "td", "th", "tr", "ul", *_HEADINGS}
_STYLING = {"style", "hidden", "color"}
_META = {"author", "description", "keywords"}


def read(data: bytes) -> Document:
    return read_html(decode(data, is_markup=True))


def read_html(text: str) -> Document:
    page = _Page(Hiding(text))
    if text.strip():
        parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True)  # type: ignore[arg-type]
        etree.fromstring(text.encode(), parser)
    outline = Outline()
    for block in page.blocks:
        if block.heading:
            outline.heading(block.heading, block.text, block.text + "\n\n")
        else:
            outline.add(block.text + "\n\n")
    title = "".join(page.title).strip() or outline.title
    return Document(outline.sections(), title, page.metadata, hidden=tuple(page.hidden))


@dataclass
class _Page:
    """The parser's target. libxml2 supplies the end tags that the page leaves out."""

    _hiding: Hiding
    hidden: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    title: list[str] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)
    _open: list[str] = field(default_factory=list)
    _tables: list[Table] = field(default_factory=list)
    _lines: list[str] = field(default_factory=list)
    _words: list[str] = field(default_factory=list)
    _unseen: int = 0
    _preformatted: int = 0
    _heading: int = 0
    _reasons: Reasons = SHOWN
    _outer_reasons: list[tuple[int, Reasons]] = field(default_factory=list)
    """For each open element that changed the reasons, its depth and what they were before."""
    _hidden_from: int = 0
    _css: list[str] = field(default_factory=list)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append(tag)
        if len(self._open) > limits.HTML_DEPTH:
            raise BadContent(f"HTML {limits.TOO_DEEP}")
        if attributes and (self._hiding.rules or not _STYLING.isdisjoint(attributes)):
            reasons = self._hiding.reasons(attributes, self._reasons)
            if reasons != self._reasons:
                self._outer_reasons.append((len(self._open), self._reasons))
                self._change_reasons(reasons)
        if self._unseen or tag in _UNSEEN:
            self._unseen += 1
        elif tag in _PARAGRAPHS:
            self._end_paragraph()
            self._start_block(tag, attributes)
        elif tag in _LINES:
            self._end_line()
        elif tag in _SPACED:
            self._words.append(" ")
        elif tag == "meta":
            name, content = attributes.get("name", "").lower(), attributes.get("content", "")
            if name in _META and content.strip():
                self.metadata.setdefault(name, content.strip())
        elif tag == "html" and attributes.get("lang"):
            self.metadata["language"] = attributes["lang"]

    def end(self, tag: str) -> None:
        if self._outer_reasons and self._outer_reasons[-1][0] == len(self._open):
            self._change_reasons(self._outer_reasons.pop()[1])
        self._open.pop()
        if self._unseen:
            self._unseen -= 1
            if tag == "style":
                self._hiding.add_sheet("".join(self._css))
                self._css.clear()
        elif tag in _PARAGRAPHS:
            self._end_paragraph()
            if tag == "table":
                self._end_table()
            elif tag == "pre":
                self._preformatted -= 1
            elif tag in _HEADINGS:
                self._heading = 0
            elif tag in ("td", "th", "tr") and self._tables:
                self._tables[-1].end_cell(ends_row=tag == "tr")
        elif tag in _LINES and tag != "br":
            self._end_line()

    def data(self, text: str) -> None:
        if not self._unseen:
            self._words.append(text)
        elif self._open[-1] == "title" and "svg" not in self._open[-8:] and self._unseen == 1:
            self.title.append(text)
        elif self._open[-1] == "style" and self._unseen == 1:
            self._css.append(text)

    def close(self) -> None:
        self._end_paragraph()
        while self._tables:
            self._end_table()

    def _start_block(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table":
            self._tables.append(Table(attributes.get("role") in ("presentation", "none")))
        elif tag == "pre":
            self._preformatted += 1
        elif tag in _HEADINGS:
            self._heading = _HEADINGS[tag]
        elif tag == "tr" and self._tables:
            self._tables[-1].end_cell(ends_row=True)
        elif tag in ("td", "th") and self._tables:
            self._tables[-1].start_cell(tag == "th", attributes)

    def _change_reasons(self, reasons: Reasons) -> None:
        if not self._reasons:
            self._hidden_from = len(self._words)
        elif not reasons:
            self._note_hidden()
        self._reasons = reasons

    def _note_hidden(self) -> None:
        self.hidden += unbroken(self._joined(self._words[self._hidden_from :]))
        self._hidden_from = 0

    def _joined(self, words: list[str]) -> str:
        line = "".join(words)
        # Soft hyphens are hints for line breaking, and would split words for a search.
        return line if self._preformatted else " ".join(line.replace("\xad", "").split())

    def _end_line(self) -> None:
        if self._reasons:
            self._note_hidden()
        line = self._joined(self._words)
        self._words.clear()
        if line or self._preformatted:
            self._lines.append(line)

    def _end_paragraph(self) -> None:
        if self._words:
            self._end_line()
        if self._lines:
            if text := "\n".join(self._lines).lstrip("\n").rstrip():
                self._add([Block(text, self._heading)])
                self._heading = 0
            self._lines.clear()

    def _end_table(self) -> None:
        self._add(self._tables.pop().blocks())

    def _add(self, blocks: list[Block]) -> None:
        (self._tables[-1].current if self._tables else self.blocks).extend(blocks)
