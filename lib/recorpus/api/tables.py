"""The rows of the export's tables, a window at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from recorpus.deliver import export
from recorpus.plan.columns import put
from recorpus.store.schemas import TEXTS
from recorpus.store.store import Snapshot
from recorpus.text import bm25
from recorpus.view import chunks, documents, graph, postings

Columns = Sequence[str]


@dataclass(frozen=True)
class Rows:
    schema: pa.Schema
    windows: Callable[[Snapshot, Columns], Iterator[pa.Table]]
    """Each has at least the columns asked for."""


def _chunks(snapshot: Snapshot, wanted: Columns) -> Iterator[pa.Table]:
    for window in documents.windows(snapshot):
        rows = chunks.cited(window, chunks.thin(window))
        if "embedding" in wanted:
            yield chunks.whole(snapshot, window, rows)
            continue
        if "header" in wanted:
            rows = put(rows, header=chunks.headers(snapshot, window, rows)["header"])
        if "text" in wanted:
            rows = put(rows, text=snapshot.fetch(TEXTS, rows["text_hash"], ["text"])[0])
        yield rows


def _documents(snapshot: Snapshot, _wanted: Columns) -> Iterator[pa.Table]:
    return map(export._profiled, documents.windows(snapshot))


def _postings(snapshot: Snapshot, _wanted: Columns) -> Iterator[pa.Table]:
    for window in documents.windows(snapshot):
        cited = chunks.cited(window, chunks.thin(window))
        found = postings.postings(snapshot, window, cited)
        ids, terms = cited["chunk_id"].take(found.chunk), found.terms.take(found.term)
        yield pa.table([ids, terms, found.tf.astype(np.int32)], schema=export.POSTINGS)


def _vocabulary(snapshot: Snapshot, _wanted: Columns) -> Iterator[pa.Table]:
    terms, count = postings.vocabulary(snapshot), snapshot.version.totals["chunks"]
    distinct, rows = np.unique(np.asarray(terms["df"]), return_inverse=True)
    yield put(terms, idf=np.array([bm25.idf(df, count) for df in distinct.tolist()])[rows])


CHUNKS = Rows(chunks.CHUNKS, _chunks)
DOCUMENTS = Rows(export.DOCUMENTS, _documents)
POSTINGS = Rows(export.POSTINGS, _postings)
VOCABULARY = Rows(
    pa.schema([("term", pa.string()), ("df", pa.int64()), ("idf", pa.float64())]), _vocabulary
)
NODES = Rows(graph.NODES, lambda snapshot, _: graph.Graph(snapshot).nodes())
EDGES = Rows(graph.EDGES, lambda snapshot, _: graph.Graph(snapshot).edges())
HYPEREDGES = Rows(graph.HYPEREDGES, lambda snapshot, _: graph.Graph(snapshot).hyperedges())
