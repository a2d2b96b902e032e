"""The retraction list: paths, and the content that they have held, kept out of every version."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.hashing import content_hash
from recorpus.plan import columns
from recorpus.plan.columns import Mask, mask, present, put, where
from recorpus.store.schemas import RETRACTIONS

RETRACTED = "retracted"
_NULL = pa.scalar(None, pa.string())


def covered(table: pa.Table, retractions: pa.Table) -> Mask:
    """Which rows have a retracted path, or retracted content."""
    by_path = pc.is_in(columns.names(table), columns.names(retractions))
    return mask(by_path) | mask(pc.is_in(table["content_hash"], contents(retractions)))


def contents(retractions: pa.Table) -> pa.ChunkedArray:
    return retractions["content_hash"].drop_null()


def extended(retractions: pa.Table, rows: pa.Table) -> pa.Table:
    """With more rows of source, path and content hash. A path that is once purged stays so."""
    entries = {
        tuple(row.values())[:3]
        for table in (retractions, rows)
        for row in table.select(RETRACTIONS.schema.names[:3]).to_pylist()
    }
    both = pa.concat_tables(
        [retractions, rows.select(RETRACTIONS.schema.names).cast(RETRACTIONS.schema)]
    )
    purged = set(columns.names(both.filter(both["purged"])).to_pylist())
    entries |= {(source, path, None) for source, path, _ in entries}
    # Every empty file has the same content, which is no reason to keep the others out.
    kept = sorted(
        (e for e in entries if e[2] != content_hash(b"")), key=lambda e: (*e[:2], e[2] or "")
    )
    return pa.Table.from_pylist(
        [
            dict(zip(RETRACTIONS.schema.names, (*e, f"{e[0]}/{e[1]}" in purged), strict=True))
            for e in kept
        ],
        RETRACTIONS.schema,
    )


def apply(files: pa.Table, retractions: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Skip what is retracted. The list learns any new content at a retracted path."""
    if not len(retractions):
        return files, retractions
    editions = files.filter(mask(files["retracted"]) & present(files["content_hash"]))
    retractions = extended(retractions, put(editions, purged=np.zeros(len(editions), bool)))
    out = covered(files, retractions) & present(files["format"])
    return put(
        files,
        skipped=where(out, RETRACTED, files["skipped"]),
        format=where(out, _NULL, files["format"]),
        unreadable=where(out, _NULL, files["unreadable"]),
        open=mask(files["open"]) & ~out,
    ), retractions
