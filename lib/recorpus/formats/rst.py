"""reStructuredText, kept as written and split at its section titles."""

import re

from recorpus.formats.decoding import decode
from recorpus.formats.document import Document
from recorpus.formats.outline import Outline

_UNDERLINE = re.compile(r"\n(?P<line>(?P<mark>[!-/:-@\[-`{-~])(?P=mark)++) *+$", re.MULTILINE)
_WORD = re.compile(r"\w")
# docutils accepts an underline this long even under a longer title.
_LONG_ENOUGH = 4


def read(data: bytes) -> Document:
    text, outline, done = decode(data), Outline(), 0
    # A style's level is the order in which it first appears.
    levels: dict[tuple[bool, str], int] = {}
    for under in _UNDERLINE.finditer(text):
        start, name = _line_before(text, under.start() + 1)
        over_start, above = _line_before(text, start)
        overlined = over_start >= done and above == under["line"]
        stands_alone = (not above or start <= done + 1) and not text[start].isspace()
        long_enough = len(under["line"]) >= min(len(name), _LONG_ENOUGH)
        if (overlined or stands_alone) and long_enough and _WORD.search(name):
            start = over_start if overlined else start
            level = levels.setdefault((overlined, under["mark"]), len(levels) + 1)
            outline.add(text[done:start])
            outline.heading(level, name, text[start : under.end()])
            done = under.end()
    outline.add(text[done:])
    return Document(outline.sections(), outline.title)


def _line_before(text: str, position: int) -> tuple[int, str]:
    start = text.rfind("\n", 0, max(position - 1, 0)) + 1
    return start, text[start:position].strip()
