"""From scores to an order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recorpus.plan.columns import Rows

Scores = NDArray[np.float64]

FUSION_DEPTH = 200
RUN_TERMS = 14
_DOCUMENT_SHARE = 0.2


class Ranked(NamedTuple):
    rows: Rows
    scores: Scores


def best(rows: Rows, scores: NDArray[np.floating], k: int) -> Ranked:
    """Of equal scores, the lower row comes first."""
    if len(rows) > k:
        kept = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
        rows, scores = rows[kept], scores[kept]
    order = np.lexsort((rows, -scores))[:k]
    return Ranked(rows[order], np.asarray(scores[order], np.float64))


def runs(words: Sequence[str], size: int) -> list[Sequence[str]]:
    """Overlapping stretches of a long query, and none of a short one."""
    starts = range(0, len(words) - size // 2, size // 2) if len(words) > size else ()
    return [words[start : start + size] for start in starts]


def fused(
    cosines: Scores, whole: Scores, by_run: Sequence[Scores], document: Rows, depth: int
) -> Scores:
    """Candidates' scores from 0 to 1, given BM25 for the whole query and for each of its runs.

    A long query often asks several things, and a chunk that answers one of them matches only a run.
    """
    signals = [scaled(cosines, depth), scaled(whole, depth)]
    if by_run:
        signals.append(np.max([scaled(scores, depth) for scores in by_run], axis=0))
    own: Scores = np.mean(signals, axis=0)
    owner = np.unique(document, return_inverse=True)[1]
    peaks = np.zeros(len(own))
    np.maximum.at(peaks, owner, own)
    return (1 - _DOCUMENT_SHARE) * own + _DOCUMENT_SHARE * peaks[owner]


def scaled(scores: Scores, depth: int) -> Scores:
    """The best becomes 1, and whatever is no better than the one at `depth` becomes 0."""
    place = max(len(scores) - depth, 0)
    floor, peak = np.partition(scores, place)[place], scores.max()
    if peak == floor:
        return np.asarray((scores == peak) & (scores != 0), np.float64)
    return np.asarray(np.maximum(scores - floor, 0) / (peak - floor))
