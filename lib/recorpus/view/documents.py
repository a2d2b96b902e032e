"""A row for each published document."""

import json
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from recorpus.plan.columns import kept, present, put, scatter
from recorpus.store.schemas import DOCUMENTS
from recorpus.store.store import Snapshot

_WINDOW_CHUNKS = 50_000
_STORED = ["size", "title", "title_hash", "metadata", "chunks", "profile"]


def live(snapshot: Snapshot) -> pa.Table:
    """The manifest without the files that failed."""
    return kept(snapshot.manifest, ~present(snapshot.manifest["error"]))


def windows(snapshot: Snapshot) -> Iterator[pa.Table]:
    """All documents in order, as many at a time as fit in memory with their text and vectors."""
    entries = live(snapshot)
    weights = np.asarray(entries["chunk_count"], np.int64) + 1
    edges = np.flatnonzero(np.diff((np.cumsum(weights) - weights) // _WINDOW_CHUNKS)) + 1
    for start, end in zip([0, *edges], [*edges, len(entries)], strict=True):
        yield documents(snapshot, entries[start:end])


def documents(snapshot: Snapshot, entries: pa.Table) -> pa.Table:
    """Manifest entries with their stored results. A sidecar's keys win over a document's own."""
    stored = snapshot.fetch(DOCUMENTS, entries["document_key"], _STORED)
    rows = np.flatnonzero(present(entries["sidecar_metadata"]))
    merged = [
        json.dumps(json.loads(own) | json.loads(beside), ensure_ascii=False, sort_keys=True)
        for own, beside in zip(
            stored["metadata"].take(rows).to_pylist(),
            entries["sidecar_metadata"].take(rows).to_pylist(),
            strict=True,
        )
    ]
    stored = put(stored, metadata=scatter(stored["metadata"], rows, pa.array(merged, pa.string())))
    return put(entries, **{name: stored[name] for name in _STORED})
