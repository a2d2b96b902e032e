"""Markdown, kept as written but for its front matter and pipe tables."""

import re

from recorpus.formats.decoding import decode
from recorpus.formats.document import Document
from recorpus.formats.front_matter import split_front_matter
from recorpus.formats.outline import Outline
from recorpus.formats.tables import table_text

# Each alternative takes whole lines, and the scan runs over the text with a line end put in
# front, because a pattern that starts with a literal skips prose at the speed of memchr.
_BLOCK = re.compile(
    r"""\n(?:
        [ \t]*+(?:(?:[-*+]|\d{1,9}[.)])[ ]++)?
        (?: (?P<ticks>`{3,}+)[^`\n]*+(?=\n|\Z)
            (?:\n(?![ \t]*+(?P=ticks)`*+[ \t]*+$).*+)*+
          | (?P<tildes>~{3,}+).*+
            (?:\n(?![ \t]*+(?P=tildes)~*+[ \t]*+$).*+)*+
        )(?:\n.*+)?
      | [ ]{0,3}<!--(?s:.*?)(?:-->|\Z)
      | [ ]{0,3}(?P<hashes>\#{1,6})[ \t]++(?P<name>.++)
      | (?P<header>.++)\n[ \t]*+(?=.*\|)
        (?P<rule>\|?[ \t]*+:?-++:?[ \t]*+(?:\|[ \t]*+:?-++:?[ \t]*+)*+\|?)[ \t]*+$
        (?P<rows>(?:\n(?![ ]{0,3}(?:\#{1,6}[ ]|```|~~~|>))(?=.*\|).++)*+)
      | (?<=\n\n)[ ]{0,3}(?P<underlined>(?![-*+][ ]|[><|]|[-*_=]++$)\S.*+)
        \n[ ]{0,3}(?P<underline>=++|-{2,}+)[ \t]*+$
    )""",
    re.MULTILINE | re.VERBOSE,
)
_PIPE = re.compile(r"(?<!\\)\|")
_MARKED_UP = re.compile(r"[#\[*`]")
_HEADING_END = re.compile(r" (?:#+|\{#[\w-]+\})$")
_LINK = re.compile(r"!?\[([^\[\]]*+)\]\([^()]*+\)")
_STYLED = re.compile(r"<(?:style|[a-zA-Z][^<>]*?(?:style|hidden|color))")
_CODE_OR_COMMENT = re.compile(r"`[^`\n]++`|(?P<comment><!--(?s:.*?)(?:-->|\Z))")
_MARKER = re.compile(r"<!--\s*+[!-~]{0,32}\s*+-->")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|`)([^*`]++)\1")


def read(data: bytes) -> Document:
    metadata, body, warnings = split_front_matter(decode(data))
    outline = Outline()
    text, done = "\n\n" + body, 2
    for block in _BLOCK.finditer(text):
        start, end = block.start() + 1, block.end()
        if name := _plain(block["name"] or block["underlined"] or ""):
            outline.add(text[done:start])
            level = len(block["hashes"] or "") or (1 if "=" in block["underline"] else 2)
            outline.heading(level, name, text[start:end])
            done = end
        elif block["rule"] and len(_cells(block["header"])) == len(_cells(block["rule"])):
            lines = (block["header"] + block["rows"]).split("\n")
            outline.add(text[done:start])
            outline.add(table_text(map(_cells, lines)))
            done = end
    outline.add(text[done:])
    title = metadata.get("title")
    if not isinstance(title, str | int | float) or title == "":
        title = outline.title
    sections = outline.sections()
    hidden = _hidden("".join([section.text for section in sections])) if "<" in body else ()
    return Document(sections, str(title), metadata, warnings, hidden)


def _hidden(text: str) -> tuple[str, ...]:
    """Comments and hidden HTML, outside code. A comment of one short word is a tool's marker."""
    if "<!--" not in text and not _STYLED.search(text):
        return ()
    prose = _BLOCK.sub(lambda b: "" if b["ticks"] or b["tildes"] else b[0], "\n" + text)
    comments = [
        match["comment"]
        for match in _CODE_OR_COMMENT.finditer(prose)
        if match["comment"] and not _MARKER.fullmatch(match["comment"])
    ]
    if not _STYLED.search(prose):
        return tuple(comments)
    # Imported here, since most Markdown needs no HTML parser.
    from recorpus.formats.html import read_html

    # In <pre>, lines stay as they are in the file, where they must be found again.
    inside = read_html("<pre>" + _CODE_OR_COMMENT.sub("\n", prose)).hidden
    return *comments, *inside


def _plain(heading: str) -> str:
    if not _MARKED_UP.search(heading):
        return heading.strip()
    heading = _HEADING_END.sub("", heading.strip())
    return _EMPHASIS.sub(r"\2", _LINK.sub(r"\1", heading)).strip()


def _cells(line: str) -> list[str]:
    line = line.strip().removeprefix("|")
    if "\\" not in line:
        return line.removesuffix("|").split("|")
    cells = [cell.replace("\\|", "|") for cell in _PIPE.split(line)]
    return cells if cells[-1] else cells[:-1]
