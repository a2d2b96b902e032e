"""The tables that users get, as the files of an export or as streams, a window at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from recorpus.plan.columns import put
from recorpus.store.schemas import PROFILE, TEXTS
from recorpus.store.store import Snapshot
from recorpus.text import bm25
from recorpus.text.profile import ratios
from recorpus.view import chunks, documents, graph, postings

_RATIOS = ("type_token_ratio", "readability", "compressibility")
_DOCUMENTS = pa.schema(
    [
        ("source", pa.string()),
        ("path", pa.string()),
        ("format", pa.string()),
        ("content_hash", pa.string()),
        ("size", pa.int64()),
        ("title", pa.string()),
        ("metadata", pa.string()),
        ("chunk_count", pa.int32()),
        ("warnings", pa.list_(pa.string())),
        *PROFILE,
        *((name, pa.float64()) for name in _RATIOS),
    ]
)
_POSTINGS = pa.schema([("chunk_id", pa.string()), ("term", pa.string()), ("tf", pa.int32())])


@dataclass(frozen=True)
class UserTable:
    schema: pa.Schema
    windows: Callable[[Snapshot, Sequence[str]], Iterator[pa.Table]]
    """Each has at least the columns asked for."""


def _chunks(snapshot: Snapshot, wanted: Sequence[str]) -> Iterator[pa.Table]:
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


def profiled(window: pa.Table) -> pa.Table:
    profiles = [counts | ratios(counts) for counts in window["profile"].to_pylist()]
    names = (*PROFILE.names, *_RATIOS)
    return put(
        window, **{n: pa.array([p[n] for p in profiles], _DOCUMENTS.field(n).type) for n in names}
    )


def postings_of(snapshot: Snapshot, window: pa.Table, cited: pa.Table) -> pa.Table:
    found = postings.postings(snapshot, window, cited)
    ids, terms = cited["chunk_id"].take(found.chunk), found.terms.take(found.term)
    return pa.table([ids, terms, found.tf.astype(np.int32)], schema=_POSTINGS)


def _postings(snapshot: Snapshot, _wanted: Sequence[str]) -> Iterator[pa.Table]:
    for window in documents.windows(snapshot):
        yield postings_of(snapshot, window, chunks.cited(window, chunks.thin(window)))


def vocabulary(snapshot: Snapshot) -> pa.Table:
    terms, count = postings.vocabulary(snapshot), snapshot.version.totals["chunks"]
    distinct, rows = np.unique(np.asarray(terms["df"]), return_inverse=True)
    return put(terms, idf=np.array([bm25.idf(df, count) for df in distinct.tolist()])[rows])


CHUNKS = UserTable(chunks.CHUNKS, _chunks)
DOCUMENTS = UserTable(_DOCUMENTS, lambda snapshot, _: map(profiled, documents.windows(snapshot)))
POSTINGS = UserTable(_POSTINGS, _postings)
VOCABULARY = UserTable(
    pa.schema([("term", pa.string()), ("df", pa.int64()), ("idf", pa.float64())]),
    lambda snapshot, _: iter([vocabulary(snapshot)]),
)
NODES = UserTable(graph.NODES, lambda snapshot, _: graph.Graph(snapshot).nodes())
EDGES = UserTable(graph.EDGES, lambda snapshot, _: graph.Graph(snapshot).edges())
HYPEREDGES = UserTable(graph.HYPEREDGES, lambda snapshot, _: graph.Graph(snapshot).hyperedges())
