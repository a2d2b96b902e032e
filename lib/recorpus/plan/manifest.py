"""The next manifest, from the last one and what was found out about the open files."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.plan import columns
from recorpus.plan.columns import Mask, aligned, mask, present, put, where
from recorpus.plan.files import is_document
from recorpus.store.schemas import MANIFEST, OUTCOME

RESULT_COLUMNS = [*(name for name, _ in OUTCOME), "metadata"]
_SIDECAR_COLUMNS = {
    "sidecar_hash": "content_hash",
    "sidecar_fingerprint": "read_fingerprint",
    "sidecar_metadata": "metadata",
}


def has_result(files: pa.Table) -> Mask:
    return mask(files["open"]) & present(files["content_hash"])


def assemble(files: pa.Table, previous: pa.Table, results: pa.Table) -> pa.Table:
    """`results` has the `RESULT_COLUMNS` of each file that `has_result`, in the files' order.

    An unreadable file keeps its row of `previous`, if it has one.
    """
    fresh = has_result(files)
    before = aligned(previous, files)
    names = [name for name, _ in OUTCOME]
    outcomes = columns.replaced(before.select(names), np.flatnonzero(fresh), results.select(names))
    rows = put(files.select(["source", "path", "format"]), **{n: outcomes[n] for n in names})
    rows = _failed(rows, files["oversized"], keep_hash=False)

    # A document under a folder that could not be listed has no size, and its sidecar is unknown.
    sidecar_rows = np.asarray(files["sidecar"])
    read = (sidecar_rows >= 0) & fresh[sidecar_rows]
    beside = columns.pick(results, np.where(read, np.cumsum(fresh)[sidecar_rows] - 1, -1))
    trouble = columns.pick(files.select(["unreadable", "oversized"]), sidecar_rows)
    problem = pc.coalesce(*trouble.columns, beside["error"])
    kept = ~present(files["size"]) | (
        (sidecar_rows >= 0) & ~present(beside["content_hash"]) & ~present(problem)
    )
    rows = put(
        rows, **{to: where(kept, before[to], beside[of]) for to, of in _SIDECAR_COLUMNS.items()}
    )
    rows = _failed(
        rows,
        pc.binary_join_element_wise(
            "its metadata file, which may restrict access, is unusable", problem, ": "
        ),
    )
    never_read = present(files["unreadable"]) & ~present(before["path"])
    return columns.kept(rows, is_document(files) & ~never_read).cast(MANIFEST.schema)


def _failed(rows: pa.Table, errors: pa.ChunkedArray, *, keep_hash: bool = True) -> pa.Table:
    """Take the content from each row that has an error."""
    failed = present(errors)
    if not failed.any():
        return rows
    values = {"error": errors, "chunk_count": 0, "warnings": []}
    return put(
        rows,
        **{
            name: where(failed, _typed(values.get(name), kind), rows[name])
            for name, kind in OUTCOME
            if not (keep_hash and name == "content_hash")
        },
    )


def _typed(value: object, kind: pa.DataType) -> object:
    return value if isinstance(value, pa.ChunkedArray) else pa.scalar(value, kind)
