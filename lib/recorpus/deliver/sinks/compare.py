"""Finds how a sink's rows differ from a version's, trusting no cursor. Keeps 100 bytes a row."""

import functools
import itertools
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from blake3 import blake3
from numpy.typing import NDArray

from recorpus.deliver import feed
from recorpus.deliver.sinks.target import plain_rows
from recorpus.hashing import text_hash
from recorpus.store.keys import KeyIndex, Keys, as_keys
from recorpus.store.store import Snapshot
from recorpus.view.chunks import CHUNKS

_FIELDS = [name for name in CHUNKS.names if name not in ("metadata", "embedding")]
_SHADOWS = 4
_SUMMARY = np.dtype([("fields", "<u8"), ("vector", "<f8", _SHADOWS)])
_ROWS_AT_ONCE = 4096


def corrections(
    held: Iterable[dict[str, Any]], snapshot: Snapshot, *, normalised: bool
) -> Iterator[pa.RecordBatch]:
    """The feed that makes `held` equal to the version. All of `held` is read before it starts."""
    rows, parts = iter(held), [_summarised([], normalised)]
    while part := list(itertools.islice(rows, _ROWS_AT_ONCE)):
        parts.append(_summarised(part, normalised))
    ids = pa.chunked_array([part[0] for part in parts])
    index = KeyIndex(np.concatenate([part[1] for part in parts]))
    summaries = np.concatenate([part[2] for part in parts])
    del parts

    first = index.find(index.keys)
    doubled = np.bincount(first, minlength=len(first))[first] > 1
    yield from _deletes(ids.filter(doubled).unique())
    unwanted = ~doubled
    for batch in feed.batches(None, snapshot):
        _, keys, wanted = _summarised(plain_rows(batch), normalised)
        at = index.find(keys)
        there = at >= 0
        there[there] = ~doubled[at[there]]
        unwanted[at[there]] = False
        found, wanted = summaries[at[there]], wanted[there]
        same_vector, same = there.copy(), there.copy()
        distance = np.abs(found["vector"] - wanted["vector"]).max(axis=1, initial=0)
        same_vector[there] = distance <= (1e-5 if normalised else 1e-11)
        same[there] = same_vector[there] & (found["fields"] == wanted["fields"])
        if not same.all():
            change = pa.array(np.where(same_vector, feed.UPDATE, feed.UPSERT), pa.string())
            yield batch.set_column(0, "change", change).filter(~same)
    yield from _deletes(ids.filter(unwanted))


def _deletes(ids: pa.Array | pa.ChunkedArray) -> Iterator[pa.RecordBatch]:
    yield from feed.deletes(ids).to_batches(_ROWS_AT_ONCE) if len(ids) else ()


def _summarised(
    rows: Iterable[dict[str, Any]], normalised: bool
) -> tuple[pa.Array, Keys, NDArray[np.void]]:
    ids, summaries = [], []
    for row in rows:
        ids.append(str(row["chunk_id"]))
        summaries.append((_hashed(row), _shadows(row.get("embedding"), normalised)))
    keys = as_keys(pa.array(map(text_hash, ids), pa.string()))  # A stray's id may be any text.
    return pa.array(ids, pa.string()), keys, np.array(summaries, _SUMMARY)


def _hashed(row: dict[str, Any]) -> int:
    """Blind to what databases do to JSON: the order of keys, and the spelling of numbers."""
    metadata = row.get("metadata")
    with suppress(ValueError):
        spelled = metadata if isinstance(metadata, str) else json.dumps(metadata)
        metadata = json.loads(spelled, parse_int=_number, parse_float=_number)
    text = json.dumps([metadata, *map(row.get, _FIELDS)], sort_keys=True, default=str)
    return int.from_bytes(blake3(text.encode()).digest(8))


def _number(text: str) -> float:
    return float(text) + 0.0  # No minus zero.


def _shadows(vector: Any, normalised: bool) -> NDArray[np.float64]:
    """A vector's length along some fixed directions, which unlike a hash allows for rounding."""
    if vector is None or not len(vector):
        return np.full(_SHADOWS, -1e9)
    values = np.asarray(vector, np.float32).astype(np.float64)
    if normalised:
        values /= np.linalg.norm(values) or 1
    return values @ _directions(len(values))


@functools.cache
def _directions(dimensions: int) -> NDArray[np.float64]:
    return np.random.default_rng(0).standard_normal((dimensions, _SHADOWS))
