"""The exact best chunks by BM25, found without scoring them all.

Rare terms are added up for every chunk that holds them. Common ones can add only so much, and so
are looked up just for the chunks that this could lift into the best. Terms are always added from
the rarest on, so a score has the same bits however much was left out.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from recorpus.plan.columns import Mask, Rows
from recorpus.search.index import Index
from recorpus.search.ranking import Ranked, Scores, best

_GROUP = 32
# Past this share of the score to beat, the look-ups would cost more than adding a term up.
_MOST_DEFERRED = 0.5
_ROUNDING = 1e-9

Term = tuple[int, int]
"""Its number in the index, and how often the query has it."""


def top(index: Index, terms: Iterable[str], k: int, allowed: Mask | None) -> Ranked:
    """Only chunks that hold some term."""
    counts = Counter(index.numbers[term] for term in terms if term in index.numbers)
    asked = sorted(counts.items(), reverse=True)
    deferred = [term for term in asked if term[0] < index.common]
    sums = _Sums(index, allowed)
    sums.add(asked[: len(asked) - len(deferred)])
    while not (floor := sums.kth(k)) and deferred:
        sums.add([deferred.pop(0)])
    reach = [index.peaks[number] * count for number, count in deferred]
    if sum(reach) > floor * _MOST_DEFERRED:
        floor = np.partition(sums.completed(floor, deferred).scores, -k)[-k]
    added = 0
    while sum(reach[added:]) > floor * _MOST_DEFERRED:
        added += 1
    if added:
        sums.add(deferred[:added])
        floor = max(floor, sums.kth(k))
    least = (floor - sum(reach[added:])) * (1 - _ROUNDING)
    return best(*sums.completed(least, deferred[added:]), k)


def weights(index: Index, terms: Sequence[str], rows: Rows) -> Scores:
    """For each term, its weight in each of some chunks."""
    found = np.zeros((len(terms), len(rows) + 1))
    columns = np.zeros(index.size, np.int32)
    columns[rows] = np.arange(1, len(rows) + 1)
    for term, line in zip(terms, found, strict=True):
        if (number := index.numbers.get(term)) is None:
            continue
        if number < index.common:
            line[1:] = index.common_weights(np.array([number]), rows)[0]
        else:
            chunks, values = index.postings(number)
            line[columns.take(chunks)] = values
    return found[:, 1:]


class _Sums:
    """Every chunk's score so far, in groups whose best tells whether to look inside."""

    def __init__(self, index: Index, allowed: Mask | None) -> None:
        self._index, self._allowed = index, allowed
        self._groups = -(-index.size // _GROUP)
        self._sums = np.zeros(self._groups * _GROUP)

    def add(self, terms: Sequence[Term]) -> None:
        for number, count in terms:
            chunks, values = self._index.postings(number)
            np.add.at(self._sums, chunks, values if count == 1 else values * count)
        if self._allowed is not None:
            self._sums[: self._index.size] *= self._allowed
        self._peaks = self._sums.reshape(_GROUP, -1).max(axis=0)

    def kth(self, k: int) -> float:
        """A sum that at least k chunks have reached."""
        return float(np.partition(self._peaks, -k)[-k]) if k <= self._groups else 0.0

    def completed(self, least: float, terms: Sequence[Term]) -> Ranked:
        """The chunks that have reached a sum, with some common terms added."""
        least = max(least, _ROUNDING**2)
        groups = np.flatnonzero(self._peaks >= least)
        rows = (groups + self._groups * np.arange(_GROUP)[:, None]).ravel()
        rows = rows[self._sums[rows] >= least]
        scores = self._sums[rows]
        if terms:
            numbers, counts = np.array(terms).T
            for line in self._index.common_weights(numbers, rows) * counts[:, None]:
                scores += line
        return Ranked(rows, scores)
