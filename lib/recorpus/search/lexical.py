"""BM25 scores."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recorpus.store.store import Snapshot
from recorpus.text import bm25
from recorpus.text.terms import terms
from recorpus.view.postings import postings, vocabulary


class Lexical:
    def __init__(
        self,
        snapshot: Snapshot,
        documents: pa.Table,
        chunks: pa.Table,
        queries: Iterable[str] | None = None,
    ) -> None:
        """If the `queries` are known, only their terms are indexed."""
        only = None
        if queries is not None:
            only = pa.array({term for query in queries for term in terms(query)}, pa.string())
        found = postings(snapshot, documents, chunks, only)
        totals = snapshot.version.totals
        order = np.argsort(found.term, kind="stable")
        self._chunk = found.chunk[order]
        self._starts = np.searchsorted(found.term[order], np.arange(len(found.terms) + 1))
        self._rows = {term: row for row, term in enumerate(found.terms.to_pylist())}
        self._size = len(chunks)

        known = vocabulary(snapshot)
        df = known["df"].take(pc.index_in(found.terms, known["term"])).fill_null(0)
        idf = np.array([bm25.idf(count, totals["chunks"]) for count in df.to_pylist()])
        average = bm25.average_length(totals["length"], totals["chunks"])
        weights = bm25.saturation(found.tf[order], found.lengths[self._chunk], average)
        self._weights = weights * np.repeat(idf, np.diff(self._starts))

    def scores(self, query: str) -> NDArray[np.float64]:
        """Zero for a chunk that holds none of the query's terms."""
        scores = np.zeros(self._size)
        for term in terms(query):
            if (row := self._rows.get(term)) is not None:
                span = slice(self._starts[row], self._starts[row + 1])
                np.add.at(scores, self._chunk[span], self._weights[span])
        return scores
