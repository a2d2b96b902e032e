"""Where a query's words stand in a text, and the part of the text that shows them best."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import regex

from recorpus.search.keywords import keywords
from recorpus.text.terms import terms

Span = list[int]
"""A start and an end, in characters."""

_ASCII = bytes(range(128))
_SPACED = re.sub(rb"[^\w\0]", b" ", bytes(range(256))).lower()
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}_]+")
_LETTER = regex.compile(r"\X")
_LONGEST_WORD = 20


class Highlighter:
    def __init__(self, query: str) -> None:
        wanted = keywords(query)
        self._needles = [f" {term} ".encode() for term in wanted if term.isascii()]
        # An unspaced script gives characters and pairs. Half of a pair is not worth marking.
        pairs = (term for term in wanted if len(term) == 2 and len(terms(term)) > 1)
        self._wanted = wanted.difference(*pairs)

    def spans(self, text: str) -> list[Span]:
        """In order, and apart from each other."""
        # A byte for each character finds ASCII words quickly. Other letters become NULs.
        letters = "".join(_WORD.findall(text.encode().translate(None, _ASCII).decode()))
        masked = f" {text} "
        for letter in set(letters):
            masked = masked.replace(letter, "\0")
        spaced = masked.encode("ascii", "replace").translate(_SPACED)
        spans = []
        for needle in self._needles:
            at = -1
            while (at := spaced.find(needle, at + 1)) >= 0:
                spans.append([at, at + len(needle) - 2])
        if not letters:
            return sorted(spans)
        end = 0
        while (at := spaced.find(0, end)) >= 0:
            start, end = spaced.rfind(b" ", 0, at), spaced.find(b" ", at)
            spans += self._within(text, start, end - 1)
        return _merged(spans)

    def _within(self, text: str, start: int, end: int) -> Iterator[Span]:
        """The matches in one run of letters, which in an unspaced script is many words."""
        found = terms(text[start:end])
        if not (matched := self._wanted.intersection(found)):
            return
        if len(found) == 1:
            yield [start, end]
            return
        # Folding changes lengths, so each folded character remembers the letter it came from.
        letters = [(m.span(), _folded(m[0])) for m in _LETTER.finditer(text, start, end)]
        origins = [span for span, folded in letters for _ in folded]
        whole = "".join(folded for _, folded in letters)
        for term in map(_folded, matched):
            at = -1
            while (at := whole.find(term, at + 1)) >= 0:
                yield [origins[at][0], origins[at + len(term) - 1][1]]


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return merged


def excerpt(text: str, spans: list[Span], width: int) -> list[tuple[str, bool]]:
    """About `width` characters on one line, in pieces, each with whether it is a match."""
    first, last = _densest(text, spans, width)
    start = max(min((first + last - width) // 2, first, len(text) - width), 0)
    end = start + width
    if start and (gap := re.search(r"\s", text[start : min(start + _LONGEST_WORD, first)])):
        start += gap.end()
    if end < len(text) and (cut := text.rfind(" ", max(end - _LONGEST_WORD, last), end)) > 0:
        end = cut
    inside = (edge for span in spans if span[0] < end and span[1] > start for edge in span)
    edges = [start, *(min(max(edge, start), end) for edge in inside), end]
    pieces = [re.sub(r"\s+", " ", text[a:b]) for a, b in pairwise(edges)]
    pieces[0] = "..." * (start > 0) + pieces[0].lstrip()
    pieces[-1] = pieces[-1].rstrip() + "..." * (end < len(text))
    return [(piece, n % 2 == 1) for n, piece in enumerate(pieces) if piece]


def _densest(text: str, spans: list[Span], width: int) -> tuple[int, int]:
    """The stretch with the most different matches, and then with the most matches."""
    words = [_folded(text[start:end]) for start, end in spans]
    inside: Counter[str] = Counter()
    most, found, first = (0, 0), (0, 0), 0
    for last, word in enumerate(words):
        inside[word] += 1
        while first < last and spans[last][1] - spans[first][0] > width:
            inside -= Counter([words[first]])
            first += 1
        if (worth := (len(inside), last - first)) > most:
            most, found = worth, (spans[first][0], spans[last][1])
    return found


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
