"""Gives every open file of a plan its content hash and its stored result."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.plan import columns
from recorpus.plan.columns import Mask, Rows, mask, present, put, scatter, where
from recorpus.plan.manifest import RESULT_COLUMNS, has_result
from recorpus.progress import Progress
from recorpus.recipe.fingerprints import Reading
from recorpus.recipe.resolve import Recipe
from recorpus.store import parquet
from recorpus.store.lookup import Lookup
from recorpus.store.parquet import DataFile
from recorpus.store.schemas import DOCUMENTS
from recorpus.store.table import read_files
from recorpus.store.writer import Writer
from recorpus.workers.pipeline import Pipeline, files_at
from recorpus.workers.read import ReadJob, hash_files

Readings = Mapping[str, Reading]
_HASHED_AT_ONCE = 1024


def read_open_files(
    writer: Writer,
    pipeline: Pipeline,
    recipe: Recipe,
    files: pa.Table,
    readings: Readings,
    *,
    force: bool,
) -> tuple[pa.Table, pa.Table]:
    """The files with what reading found, and the result of each that `has_result`."""
    if not mask(files["open"]).any():
        return files, _no_results()
    stored = Lookup(writer.location, DOCUMENTS, []) if force else writer.lookup(DOCUMENTS)
    unread = mask(files["open"])
    unread[has_result(files)] = ~_stored_keys(files, readings, stored)[1]
    rows = np.flatnonzero(unread)
    if len(rows):
        known = _share_known(writer, stored, files["size"].take(rows))
        pipeline.read(ReadJob(recipe, readings, writer.location, known), files, rows)
        pipeline.drain()
        files, stored = _with_hashes(files, pipeline.hashed), writer.lookup(DOCUMENTS)
    return files, stored.fetch(_stored_keys(files, readings, stored)[0], RESULT_COLUMNS)


def hash_open_files(
    stored: Lookup, recipe: Recipe, files: pa.Table, readings: Readings, progress: Progress
) -> tuple[pa.Table, pa.Table]:
    """The same for a dry run. Content that is not stored gets a result that equals no other."""
    rows = np.flatnonzero(mask(files["open"]) & ~present(files["content_hash"]))
    hashed = []
    for first in range(0, len(rows), _HASHED_AT_ONCE):
        batch = rows[first : first + _HASHED_AT_ONCE]
        hashed.append((batch, hashes := hash_files(recipe, files_at(files, batch))))
        progress.work.files_read += len(hashes) - hashes["content_hash"].null_count
        progress.advance("hash", first + len(batch), len(rows), "files")
    files = _with_hashes(files, hashed)
    keys, known = _stored_keys(files, readings, stored)
    results = stored.fetch(keys.filter(known), RESULT_COLUMNS)
    results = columns.pick(results, np.where(known, np.cumsum(known) - 1, -1))
    content = files["content_hash"].filter(has_result(files))
    unknown = {name: pc.coalesce(results[name], content) for name in ("result_hash", "metadata")}
    return files, put(results, content_hash=content, **unknown)


def _no_results() -> pa.Table:
    return DOCUMENTS.schema.empty_table().select(RESULT_COLUMNS)


def _stored_keys(files: pa.Table, readings: Readings, stored: Lookup) -> tuple[pa.Array, Mask]:
    """The key of each file that `has_result`, and whether the store has that key."""
    files = files.select(["format", "content_hash"]).filter(has_result(files))
    pairs = list(zip(*(column.to_pylist() for column in files.columns), strict=True))
    keys = pa.array([readings[format].key(content) for format, content in pairs], pa.string())
    known = stored.has(keys)
    rows = np.flatnonzero(~known)
    bad = pa.array([readings[pairs[row][0]].bad_key(pairs[row][1]) for row in rows], pa.string())
    known[rows] = stored.has(bad)
    return scatter(pa.chunked_array([keys]), rows, bad), known


def _share_known(writer: Writer, stored: Lookup, sizes: pa.ChunkedArray) -> DataFile | None:
    """Workers stop at the hash of known content. Only what has the size of a file can be that."""
    found = read_files(writer.location, DOCUMENTS, stored.files, ["document_key", "size"])
    keys = found.filter(pc.is_in(found["size"], pc.unique(sizes))).select(["document_key"])
    name = f"{writer.scratch}known.parquet"
    return DataFile(name, parquet.write(writer.location, name, keys, "lz4")) if len(keys) else None


def _with_hashes(files: pa.Table, hashed: Sequence[tuple[Rows, pa.Table]]) -> pa.Table:
    if not hashed:
        return files
    rows = np.concatenate([rows for rows, _ in hashed])
    found = pa.concat_tables([hashes for _, hashes in hashed])
    # A file that changed after it was listed keeps no stamp, so the next run reads it again.
    listed = mask(pc.equal(found["stamp"], files["stamp"].take(rows)))
    found = put(found, stamp=where(listed, found["stamp"], pa.scalar(None, pa.binary())))
    return put(
        files, **{name: scatter(files[name], rows, found[name]) for name in found.schema.names}
    )
