"""Reads many results a part at a time, so that they are never in memory twice."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from recorpus.plan.columns import Rows
from recorpus.store.spec import TableSpec
from recorpus.store.store import Snapshot

_PART_ROWS = 10_000


def parts(snapshot: Snapshot, spec: TableSpec, keys: pa.Array | pa.ChunkedArray) -> Iterator[Rows]:
    """Rows of `keys`, in groups that lie together in the table's files."""
    snapshot.fetch(spec, keys[:0], [str(spec.key)])  # Unlike `lookup`, this follows `gc`.
    order = np.argsort(snapshot.lookup(spec).positions(keys), kind="stable")
    return (order[start : start + _PART_ROWS] for start in range(0, len(order), _PART_ROWS))
