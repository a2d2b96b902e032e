"""Where text may be cut, from the strongest kind of boundary to the weakest.

A boundary is the position at which the next piece starts.
"""

import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass

Span = tuple[int, int]

_CLOSERS = r"""["'”’)\]」』]"""
_PARAGRAPH = re.compile(r"\n(?: *+\n)++")
_LINE = re.compile(r"\n++")
_FINISHED_LINE = re.compile(rf"[.!?:。！？]{_CLOSERS}?+ *+\n++|\n(?= *+(?:[-*+•]|\d++[.)]) )")
_SENTENCE = re.compile(rf"[.!?…।؟]{_CLOSERS}?+\s++(?![a-z])|[。！？]{_CLOSERS}?+")
_WORD = re.compile(r"\s++|[\u3001-\u30ff\u3400-\u9fff\uff0c\uff1b]")
_FENCE = re.compile(r"^ {0,3}(`{3,}+|~{3,}+).*+(?:\n.*+)*?(?:\n {0,3}\1[`~]*+ *+$|\Z)", re.M)
_ROW = re.compile(r"^[^\t\n]*+\t.*+", re.M)


@dataclass(frozen=True)
class Kind:
    pattern: re.Pattern[str] | None
    """With none, any character will do."""
    whole: tuple[re.Pattern[str], ...] = ()
    """What must not be cut inside."""
    lopsided: bool = False
    """Whether a short piece is better than a cut of the next kind."""


_PROSE = (_PARAGRAPH, _FINISHED_LINE, _SENTENCE, _LINE, _WORD)
KINDS = (
    *(Kind(pattern, (_FENCE, _ROW)) for pattern in _PROSE),
    Kind(_LINE, (_FENCE,), lopsided=True),
    Kind(_PARAGRAPH),
    Kind(_LINE, lopsided=True),
    Kind(_SENTENCE),
    Kind(_WORD),
    Kind(None),
    Kind(None, lopsided=True),
)


class Boundaries:
    """The boundaries of one text."""

    def __init__(self, text: str, stride: int) -> None:
        self._text = text
        self._stride = stride
        self._edges: dict[re.Pattern[str], list[int]] = {}

    def within(self, kind: Kind, start: int, end: int) -> list[int]:
        if kind.pattern is None:
            return list(range(start + self._stride, end, self._stride))
        found = [match.end() for match in kind.pattern.finditer(self._text, start, end)]
        if found and found[-1] == end:
            found.pop()
        for pattern in kind.whole:
            if edges := self._edges_of(pattern):
                found = [at for at in found if bisect.bisect_left(edges, at) % 2 == 0]
        return found

    def words(self, start: int, end: int) -> Iterator[int]:
        return (match.end() for match in _WORD.finditer(self._text, start, end))

    def _edges_of(self, pattern: re.Pattern[str]) -> list[int]:
        """Starts and ends by turns, so an odd number of them lies before any position inside."""
        if pattern not in self._edges:
            self._edges[pattern] = [at for m in pattern.finditer(self._text) for at in m.span()]
        return self._edges[pattern]
