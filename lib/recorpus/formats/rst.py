"""reStructuredText, kept as written and split at its section titles."""

import re

from recorpus.formats.decoding import decode
from recorpus.formats.document import Document
from recorpus.formats.outline import Outline

_TITLE = re.compile(
    r"""^(?:(?P<over>(?P<top>[!-/:-@\[-`{-~])(?P=top)++)[ ]*+\n[ ]*+)?
        (?P<name>(?=.*\w)\S.*+)\n
        (?P<under>(?P<mark>[!-/:-@\[-`{-~])(?P=mark)++)[ ]*+$""",
    re.MULTILINE | re.VERBOSE,
)
# docutils accepts an underline this long even under a longer title.
_LONG_ENOUGH = 4


def read(data: bytes) -> Document:
    text, outline, done = decode(data), Outline(), 0
    # A style's level is the order in which it first appears.
    levels: dict[tuple[bool, str], int] = {}
    for title in _TITLE.finditer(text):
        start, name = title.start(), title["name"].strip()
        starts_block = (
            start <= done + 1 or not text[text.rfind("\n", 0, start - 1) + 1 : start].strip()
        )
        if starts_block and len(title["under"]) >= min(len(name), _LONG_ENOUGH):
            level = levels.setdefault((bool(title["over"]), title["mark"]), len(levels) + 1)
            outline.add(text[done:start])
            outline.heading(level, name, title[0])
            done = title.end()
    outline.add(text[done:])
    return Document(outline.sections(), outline.title)
