"""Reads many results a part at a time, so that they are never in memory twice."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from recorpus.plan.columns import Rows
from recorpus.store.schemas import VECTORS
from recorpus.store.spec import TableSpec
from recorpus.store.store import Snapshot

# A part spans a few row groups, or each would be read for several parts.
_PART_WORDS, _KEY_WORDS, _VECTOR_ROWS = 2_000_000, 20, 16_000


def parts(snapshot: Snapshot, spec: TableSpec, keys: pa.Array | pa.ChunkedArray) -> Iterator[Rows]:
    """Rows of `keys`, in groups that lie together in the table's files."""
    snapshot.fetch(spec, keys[:0], [str(spec.key)])  # Unlike `lookup`, this follows `gc`.
    order = np.argsort(snapshot.lookup(spec).positions(keys), kind="stable")
    totals = snapshot.version.totals
    words = totals["length"] // max(totals["chunks"], 1) + _KEY_WORDS
    size = _VECTOR_ROWS if spec is VECTORS else _PART_WORDS // words + 1
    return (order[start : start + size] for start in range(0, len(order), size))
