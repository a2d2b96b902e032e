"""An inverted index with BM25's weights, made from a version's stored term counts."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recorpus.plan.columns import Rows
from recorpus.search import stored
from recorpus.search.ranking import Scores
from recorpus.store.derived import VOCABULARY
from recorpus.store.schemas import TERMS
from recorpus.store.store import Snapshot
from recorpus.text import bm25
from recorpus.view.postings import joined, term_counts

_COMMON_SHARE = 1 / 8


class Index:
    """Terms are numbered from the commonest down.

    The first `common` of them also have a count for every chunk, so that a few chunks can be
    scored without going through the many that hold such a term.
    """

    def __init__(
        self, snapshot: Snapshot, documents: pa.Table, chunks: pa.Table, only: Iterable[str] | None
    ) -> None:
        known, totals = snapshot.read(VOCABULARY), snapshot.version.totals
        if only is not None:
            known = known.filter(pc.is_in(known["term"], pa.array(set(only), pa.string())))
        known = known.sort_by([("df", "descending"), ("term", "ascending")])
        df = np.asarray(known["df"])
        self.size = len(chunks)
        self.numbers = {term: number for number, term in enumerate(known["term"].to_pylist())}
        self.common = np.count_nonzero(df > self.size * _COMMON_SHARE)
        self._idf = np.array([bm25.idf(count, totals["chunks"]) for count in df.tolist()])
        self._average = bm25.average_length(totals["length"], totals["chunks"])
        self._starts = np.concatenate([[0], np.cumsum(df)])
        self._chunk = np.empty(self._starts[-1], np.int32)
        self._weight = np.empty(self._starts[-1])
        self._lengths = np.zeros(self.size, np.int32)
        self._counts: NDArray[np.unsignedinteger] = np.zeros((self.common, self.size), np.uint8)
        self._filled = self._starts[:-1].copy()
        if len(df):
            self._fill(
                snapshot,
                documents,
                chunks,
                None if only is None else known["term"].combine_chunks(),
            )
        self.peaks = [float(self.postings(number)[1].max()) for number in range(self.common)]

    def postings(self, number: int) -> tuple[NDArray[np.int32], Scores]:
        """The chunks that hold a term, in no order, and its weight in each."""
        span = slice(self._starts[number], self._starts[number + 1])
        return self._chunk[span], self._weight[span]

    def common_weights(self, numbers: Rows, rows: Rows) -> Scores:
        """A row for each of some common terms, with the very bits that `postings` has."""
        tf = self._counts.take(numbers[:, None] * self.size + rows)
        saturation = bm25.saturation(tf, self._lengths[rows], self._average)
        return np.asarray(saturation * self._idf[numbers, None])

    def _fill(
        self, snapshot: Snapshot, documents: pa.Table, chunks: pa.Table, only: pa.Array | None
    ) -> None:
        keys, owner = chunks["text_hash"].combine_chunks(), np.asarray(chunks["document"])
        owners, title = np.unique(owner, return_inverse=True)
        titles = term_counts(snapshot, documents["title_hash"].take(owners)).combine_chunks()
        for rows in stored.parts(snapshot, TERMS, keys):
            texts = term_counts(snapshot, keys.take(rows))
            found = joined(pa.concat_tables([texts, titles.take(title[rows])]), only)
            numbers = np.array([self.numbers[term] for term in found.terms.to_pylist()], np.int64)
            self._lengths[rows] = found.lengths
            self._add(numbers[found.term], rows[found.chunk], found.tf)

    def _add(self, term: Rows, chunk: Rows, tf: Rows) -> None:
        # Sorting numbers is several times as quick as finding the order that sorts them.
        order = np.sort(term << 32 | np.arange(len(term))) & 0xFFFFFFFF
        term, chunk, tf = term[order], chunk[order], tf[order]
        sizes = np.bincount(term, minlength=len(self._filled))
        places = np.arange(len(term)) + (self._filled - np.cumsum(sizes) + sizes)[term]
        self._filled += sizes
        self._chunk[places] = chunk
        saturation = bm25.saturation(tf, self._lengths[chunk], self._average)
        self._weight[places] = saturation * self._idf[term]
        common = slice(sizes[: self.common].sum())
        roomy = np.promote_types(self._counts.dtype, np.min_scalar_type(tf[common].max(initial=0)))
        self._counts = self._counts.astype(roomy, copy=False)
        self._counts[term[common], chunk[common]] = tf[common]
