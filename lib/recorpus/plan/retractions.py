"""The retraction list: paths, and the content that they have held, kept out of every version."""

from collections import defaultdict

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
    if not len(retractions):
        return np.zeros(len(table), bool)
    by_path = columns.among(table, columns.names(retractions))
    return by_path | mask(pc.is_in(table["content_hash"], contents(retractions)))


def uncovered(table: pa.Table, retractions: pa.Table) -> pa.Table:
    return columns.kept(table, ~covered(table, retractions))


def contents(retractions: pa.Table) -> pa.ChunkedArray:
    return retractions["content_hash"].drop_null()


def extended(retractions: pa.Table, rows: pa.Table) -> pa.Table:
    """With more rows of source, path and content hash. A path that is once purged stays so."""
    names = RETRACTIONS.schema.names
    purged: dict[tuple[str, str], bool] = defaultdict(bool)
    editions: dict[tuple[str, str], set[str | None]] = defaultdict(set)
    for row in (*retractions.to_pylist(), *rows.select(names).to_pylist()):
        purged[row["source"], row["path"]] |= row["purged"]
        editions[row["source"], row["path"]].add(row["content_hash"])
    entries = [
        dict(zip(names, (*document, content, purged[document]), strict=True))
        for document in sorted(editions)
        # Every empty file has the same content, which is no reason to keep the others out.
        for content in (None, *sorted(filter(None, editions[document] - {content_hash(b"")})))
    ]
    return pa.Table.from_pylist(entries, RETRACTIONS.schema)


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
