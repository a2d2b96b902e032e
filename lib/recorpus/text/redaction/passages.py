"""What the model reads: paragraphs, with long ones cut at places that their content chooses."""

import re
import zlib
from collections.abc import Iterator

LONGEST = 2000
_SHORTEST = LONGEST // 4
_PARAGRAPH = re.compile(r"\S.*+(?:\n[^\S\n]*+\S.*+)*+")
_LETTER = re.compile(r"[^\W\d_]")
# The chunker's boundaries would cut "John F. Kennedy". The safest kind for a name comes first.
_CUTS = tuple(
    re.compile(pattern)
    for pattern in (
        r"""[a-z0-9]{4}[.!?]["'”’)]?\s++|[。！？]|\t[^\t\n]*+\n""",
        r"(?<!\S)[a-z]++,?\s++(?=[a-z])",
        r"[,;:、，]\s*+",
        r"\n",
        r"\s++",
    )
)


def passages(text: str) -> Iterator[tuple[int, str]]:
    """Each passage that has a letter in it, with its offset."""
    for paragraph in _PARAGRAPH.finditer(text):
        start, end = paragraph.span()
        while start < end:
            cut = end if end - start <= LONGEST else _cut(text, start + _SHORTEST, start + LONGEST)
            if _LETTER.search(text, start, cut):
                yield start, text[start:cut].rstrip()
            start = cut


def _cut(text: str, first: int, last: int) -> int:
    """The place whose next characters hash highest, so that cuts fall in step after an edit."""
    for pattern in _CUTS:
        if places := [match.end() for match in pattern.finditer(text, first, last)]:
            return max(places, key=lambda at: (zlib.crc32(text[at : at + 32].encode()), at))
    return last
