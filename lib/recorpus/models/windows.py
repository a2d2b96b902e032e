"""Overlapping windows, for text that is longer than a model can see at once."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from recorpus.errors import UsageError

# A word with the space before it. Long runs are divided, so that every piece fits in a window.
_PIECE = re.compile(r"\s{0,16}\S{1,32}|\s{1,16}")
_SMALLEST_BUDGET = 64


@dataclass(frozen=True)
class Window:
    start: int
    end: int


def slide(costs: Sequence[int], budget: int) -> list[Window]:
    """Ranges of items that each cost at most the budget, and share about a quarter of it."""
    totals = [0, *accumulate(costs)]
    windows: list[Window] = []
    start = end = 0
    while end < len(costs):
        end = max(bisect_right(totals, totals[start] + budget) - 1, start + 1)
        windows.append(Window(start, end))
        start = min(max(bisect_left(totals, totals[end] - budget // 4), start + 1), end)
    return windows


def text_windows(text: str, count: Callable[[str], int], budget: int) -> list[Window]:
    """Ranges of characters, given a way to count the tokens of a word."""
    if budget < _SMALLEST_BUDGET:
        raise UsageError(
            "The extraction schema leaves no room for text in the model's input. "
            "Use fewer types or shorter descriptions."
        )
    if not text.strip():
        return []
    pieces = list(_PIECE.finditer(text))
    ranges = slide([count(piece.group()) for piece in pieces], budget)
    return [Window(pieces[r.start].start(), pieces[r.end - 1].end()) for r in ranges]
