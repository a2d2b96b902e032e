"""The chunks that differ between two versions, as changes to a table keyed by `chunk_id`."""

import json
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.plan.columns import Mask, aligned, mask, pick, present, put, rows_of, same, where
from recorpus.plan.retractions import covered, uncovered
from recorpus.store.derived import HEADERS
from recorpus.store.schemas import MANIFEST, MENTIONS, SCHEMAS, VECTORS
from recorpus.store.store import Snapshot
from recorpus.view import chunks, documents

FEED = pa.schema([("change", pa.string()), *chunks.CHUNKS])
"""A chunk has at most one row, so their order does not matter."""
UPSERT = "upsert"
"""The chunk is new, or its vector is. The row is whole."""
UPDATE = "update"
"""Its text and vector are as they were, and something else is not. The row is whole."""
DELETE = "delete"
"""It is gone. The row has its id and, unless the document is retracted, its source and path."""

_CHUNKS_AT_ONCE = 16_384
_MOVABLE = [name for name in chunks.CHUNKS.names if name not in ("header", "text", "embedding")]


def batches(old: Snapshot | None, new: Snapshot) -> Iterator[pa.RecordBatch]:
    """What turns the rows of `old`, or none, into those of `new`.

    Give `old` as it was published, from `Store.snapshot`: whoever holds it may hold documents that
    have been retracted since, and needs their chunks deleted.
    """
    before = documents.live(old) if old else MANIFEST.schema.empty_table()
    after = uncovered(documents.live(new), new.store.retractions)
    if old and not _restaged(old, new):
        before, after = _differing(before, after), _differing(after, before)

    # Each document of `after` beside its earlier self, and then those that are only in `before`.
    gone = before.filter(~present(aligned(after, before)["path"]))
    had = pa.concat_tables([aligned(before, after), gone])
    weights = np.array(pc.fill_null(had["chunk_count"], 0), np.int64)
    weights[: len(after)] = np.maximum(weights[: len(after)], after["chunk_count"])
    windows = np.cumsum(weights + 1) // _CHUNKS_AT_ONCE
    edges = (np.flatnonzero(np.diff(windows)) + 1).tolist()
    for start, end in zip([0, *edges], [*edges, len(had)], strict=True):
        earlier = had[start:end].filter(pc.is_valid(had["path"][start:end]))
        for rows in _changes(old or new, earlier, new, after[start:end]):
            yield from rows.cast(FEED).combine_chunks().to_batches()


def only(rows: pa.RecordBatch, *changes: str) -> pa.RecordBatch:
    return rows.filter(pc.is_in(rows["change"], pa.array(changes)))


def deletes(ids: pa.Array | pa.ChunkedArray) -> pa.Table:
    empty = pa.table({field.name: pa.nulls(len(ids), field.type) for field in FEED})
    return put(empty, change=pa.repeat(DELETE, len(ids)), chunk_id=ids)


def _differing(these: pa.Table, others: pa.Table) -> pa.Table:
    beside = aligned(others, these)
    keys = ("document_key", "result_hash", "sidecar_metadata")
    return these.filter(~np.logical_and.reduce([same(these[key], beside[key]) for key in keys]))


def _restaged(old: Snapshot, new: Snapshot) -> bool:
    """Whether a document that is the same in both manifests may have other vectors."""
    stages = [VECTORS.name]
    if new.version.recipe.header_tokens:
        stages += [MENTIONS.name, SCHEMAS.name, "corpus"]
    if any(old.version.fingerprints.get(s) != new.version.fingerprints.get(s) for s in stages):
        return True
    # A forced run on other hardware gives other bits under the same fingerprint.
    low, high = sorted((old.version.number, new.version.number))
    return any(
        low < row["version"] <= high and json.loads(row["audit"]).get("forced")
        for row in old.store.version_rows.select(["version", "audit"]).to_pylist()
    )


def _changes(old: Snapshot, before: pa.Table, new: Snapshot, after: pa.Table) -> Iterator[pa.Table]:
    had, has = documents.documents(old, before), documents.documents(new, after)
    was, now = chunks.cited(had, chunks.thin(had)), chunks.cited(has, chunks.thin(has))
    if len(gone := was.filter(rows_of(was["chunk_id"], now["chunk_id"]) < 0)):
        # `new` may be a private copy, which has no retraction list.
        hidden = covered(had, old.store.retractions)[np.asarray(gone["document"])]
        bare = deletes(gone["chunk_id"])
        yield put(bare, **{key: where(hidden, bare[key], gone[key]) for key in ("source", "path")})

    rows = rows_of(now["chunk_id"], was["chunk_id"])
    earlier, kept = pick(was, rows), rows >= 0
    kept[kept] = same(
        _vectors(old, had, earlier.filter(kept)), _vectors(new, has, now.filter(kept))
    )
    unmoved = np.logical_and.reduce([_equal(now[name], earlier[name]) for name in _MOVABLE])
    # An empty header gives the vector that no header gives.
    unmoved &= bool(old.version.recipe.header_tokens) == bool(new.version.recipe.header_tokens)
    changed = put(now, change=where(kept, UPDATE, UPSERT)).filter(~(kept & unmoved))
    for first in range(0, len(changed), _CHUNKS_AT_ONCE):
        part = changed[first : first + _CHUNKS_AT_ONCE]
        yield chunks.whole(new, has, part).add_column(0, "change", part["change"])


def _vectors(snapshot: Snapshot, owners: pa.Table, thin: pa.Table) -> pa.ChunkedArray:
    """For each chunk, a number that stands for its header and its vector."""
    version = snapshot.version
    if not (len(thin) and version.recipe.embedder):
        return pa.chunked_array([pa.nulls(len(thin), pa.int64())])
    if version.recipe.header_tokens and HEADERS.name not in version.pins:
        return pa.chunked_array([np.zeros(len(thin), np.int64)])  # Lost to a purge: equal to none.
    keys = chunks.headers(snapshot, owners, thin)["input_hash"]
    return snapshot.fetch(VECTORS, keys, ["row_hash"])[0]


def _equal(left: pa.ChunkedArray, right: pa.ChunkedArray) -> Mask:
    if not pa.types.is_list(left.type):
        return same(left, right)
    as_long = mask(pc.equal(pc.list_value_length(left), pc.list_value_length(right)))
    return as_long & same(pc.binary_join(left, "\0"), pc.binary_join(right, "\0"))
