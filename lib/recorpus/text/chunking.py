"""Cuts a document into chunks at places chosen by content, so an edit moves only its neighbours.

While a span is too long it is cut at the strongest kind of boundary that leaves each side a
quarter of the limit, and among those at the one whose next characters hash highest.
"""

import bisect
import dataclasses
import itertools
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from recorpus.formats.document import Section
from recorpus.text.boundaries import KINDS, Boundaries, Span

_HASHED_CHARS = 32
# A tokenizer may turn any length of text into one unknown token, or into none. Counting a token
# for this many characters at the least keeps such chunks bounded too.
_CHARS_PER_TOKEN = 16
_COUNTED_AT_ONCE = 20_000


class Counter(Protocol):
    def bare(self, texts: Sequence[str]) -> list[int]:
        """Tokens of each text alone."""

    def full(self, texts: Sequence[str]) -> list[int]:
        """Tokens that the model reads for each text, with its prompt and special tokens."""


@dataclass(frozen=True)
class Chunk:
    text: str
    start: int
    end: int
    tokens: int
    section: Section


@dataclass(frozen=True)
class Chunker:
    counter: Counter
    max_tokens: int
    overlap: int
    min_tokens: int

    def chunks(self, sections: Sequence[Section]) -> list[Chunk]:
        found, offset = [], 0
        for section in self._merged(sections):
            found += [
                Chunk(section.text[start:end], offset + start, offset + end, tokens, section)
                for (start, end), tokens in _Cutter(self, section.text).pieces()
            ]
            offset += len(section.text)
        return found

    def _merged(self, sections: Sequence[Section]) -> list[Section]:
        """Join a short section, such as a lone heading, to its neighbour on the same page."""
        merged = []
        for _, group in itertools.groupby(sections, lambda s: (s.page, s.slide, s.sheet)):
            done: list[Section] = []
            short = None
            for section in group:
                if short:
                    section = dataclasses.replace(section, text=short.text + section.text)
                short = section if self._is_short(section.text) else None
                if not short:
                    done.append(section)
            if short and done:
                done[-1] = dataclasses.replace(done[-1], text=done[-1].text + short.text)
            elif short:
                done.append(short)
            merged += done
        return merged

    def _is_short(self, text: str) -> bool:
        return (
            len(text) < self.min_tokens * _CHARS_PER_TOKEN
            and self.counter.bare([text.strip()])[0] < self.min_tokens
        )


class _Cutter:
    """Cuts one section."""

    def __init__(self, chunker: Chunker, text: str) -> None:
        self.chunker, self.counter, self.text = chunker, chunker.counter, text
        self.limit = chunker.max_tokens - chunker.overlap
        # A character is at most four tokens, so a stride is at most a quarter of the limit.
        self.boundaries = Boundaries(text, stride=max(1, self.limit // 16))

    def pieces(self) -> Iterator[tuple[Span, int]]:
        previous = None
        for span, tokens in self._fit([(0, len(self.text))], 0):
            if previous and self.chunker.overlap:
                yield self._extend(span, tokens, previous[0])
            else:
                yield span, tokens
            previous = span

    def _fit(self, spans: Sequence[Span], level: int) -> Iterator[tuple[Span, int]]:
        """Keep the spans that fit by the real count, and cut the others."""
        spans = [span for span in map(self._trim, spans) if span[0] < span[1]]
        likely = [s for s in spans if s[1] - s[0] <= self.limit * _CHARS_PER_TOKEN]
        real = dict(
            zip(likely, self.counter.full([self.text[a:b] for a, b in likely]), strict=True)
        )
        for span in spans:
            if real.get(span, self.limit + 1) <= self.limit:
                yield span, real[span]
            else:
                yield from self._cut(span, level)

    def _cut(self, span: Span, level: int) -> Iterator[tuple[Span, int]]:
        for at in range(level, len(KINDS)):
            kind = KINDS[at]
            edges = [span[0], *self.boundaries.within(kind, *span), span[1]]
            margin = 1 if kind.lopsided else max(self.limit // 4, self.chunker.min_tokens)
            if len(edges) > 2 and len(cuts := self._choose(edges, margin)) > 2:
                yield from self._fit(list(itertools.pairwise(cuts)), at)
                return
        raise ValueError("chunk.max_tokens leaves no room for text beside the model's prompt")

    def _choose(self, edges: list[int], margin: int) -> list[int]:
        """The edges to cut at, both ends included.

        Going through them once in rank order equals cutting top-down: spans only shrink, so an
        edge that is too near a cut now is too near for good.
        """
        text, before = self.text, [0, *itertools.accumulate(self._weigh(edges))]
        room = self.limit - self.counter.full([""])[0]
        ranks = [zlib.crc32(text[at : at + _HASHED_CHARS].encode()) for at in edges]
        chosen = [0, len(edges) - 1]
        for i in sorted(range(1, len(edges) - 1), key=ranks.__getitem__, reverse=True):
            slot = bisect.bisect(chosen, i)
            left, right = before[i] - before[chosen[slot - 1]], before[chosen[slot]] - before[i]
            # The whole span is known to be too long, whatever the sum of its parts says.
            if min(left, right) >= margin and (left + right > room or len(chosen) == 2):
                chosen.insert(slot, i)
        return [edges[i] for i in chosen]

    def _weigh(self, edges: Sequence[int]) -> list[int]:
        """Estimate the tokens between each two edges. Only a whole chunk's count is exact."""
        weights = []
        for first in range(0, len(edges) - 1, _COUNTED_AT_ONCE):
            spans = list(itertools.pairwise(edges[first : first + _COUNTED_AT_ONCE + 1]))
            # A stretch far past the limit needs no count to be too long.
            most = self.limit * _CHARS_PER_TOKEN
            counts = self.counter.bare([self._counted(a, min(b, a + most)) for a, b in spans])
            weights += [
                max(count, (b - a) // _CHARS_PER_TOKEN)
                for count, (a, b) in zip(counts, spans, strict=True)
            ]
        return weights

    def _counted(self, start: int, end: int) -> str:
        """Byte-level tokenizers join a space to the word after it, so it is counted there."""
        text = self.text
        return text[start - (text[start - 1 : start] == " ") : end - (text[end - 1] == " ")]

    def _trim(self, span: Span) -> Span:
        """Drop blank edges, but keep a line's indentation and a row's empty cells."""
        start, end = span
        piece = self.text[start:end]
        first, last = len(piece) - len(piece.lstrip()), len(piece.rstrip())
        if first >= last:
            return start, start
        line = piece.rfind("\n", 0, first) + 1
        if line or self.text[start - 1 : start] in ("", "\n"):
            first = line
        while piece[last : last + 1] == "\t":
            last += 1
        return start + first, start + last

    def _extend(self, span: Span, tokens: int, floor: int) -> tuple[Span, int]:
        """Start a chunk up to `overlap` tokens early, at a word."""
        edges = sorted({*self.boundaries.words(floor, span[0]), span[0]})
        weights = self._weigh(edges)
        taken = bisect.bisect(list(itertools.accumulate(weights[::-1])), self.chunker.overlap)
        for start in edges[len(weights) - taken : -1]:
            count = self.counter.full([self.text[start : span[1]]])[0]
            if count <= tokens + self.chunker.overlap:
                return (start, span[1]), count
        return span, tokens
