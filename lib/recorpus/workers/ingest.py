"""Gives the open files of a plan their content hashes and their stored results."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.plan import columns, retractions
from recorpus.plan.columns import Mask, Rows, mask, present, put, scatter, where
from recorpus.plan.files import is_sidecar, open_sidecars
from recorpus.plan.manifest import RESULT_COLUMNS, has_result
from recorpus.progress import Progress
from recorpus.recipe.fingerprints import Reading
from recorpus.recipe.resolve import Recipe
from recorpus.store import parquet
from recorpus.store.lookup import Lookup
from recorpus.store.parquet import DataFile
from recorpus.store.schemas import DOCUMENTS
from recorpus.store.table import read_files
from recorpus.workers.fetch import files_at, hash_files
from recorpus.workers.parse import ReadJob
from recorpus.workers.pipeline import Pipeline
from recorpus.workers.reader import Reader

Readings = Mapping[str, Reading]
_HASHED_AT_ONCE = 1024


class Ingest(ABC):
    """`files` and `retracted` are brought up to date by `run`."""

    def __init__(self, files: pa.Table, readings: Readings, retracted: pa.Table) -> None:
        self.files, self.readings, self.retracted = files, readings, retracted

    def run(self) -> pa.Table:
        """The `RESULT_COLUMNS` of each file that `has_result`."""
        # Sidecars come second, so that nothing is stored of one whose document is retracted.
        self._read(mask(self.files["open"]))
        self.files, self.retracted = retractions.apply(self.files, self.retracted)
        self.files = open_sidecars(self.files)
        self._read(mask(self.files["open"]) & is_sidecar(self.files))
        if not has_result(self.files).any():
            return DOCUMENTS.schema.empty_table().select(RESULT_COLUMNS)
        return self._results()

    @abstractmethod
    def _read(self, wanted: Mask) -> None:
        """Record the hashes of those wanted files that need reading."""

    @abstractmethod
    def _results(self) -> pa.Table: ...

    def _keys(self, which: Mask, stored: Lookup) -> tuple[pa.ChunkedArray, Mask]:
        """The document key of some hashed files, and whether the store has that key."""
        files = columns.kept(self.files.select(["format", "content_hash"]), which)
        keys = self._under(files, Reading.key)
        known = stored.has(keys)
        rows = np.flatnonzero(~known)
        bad = self._under(columns.pick(files, rows), Reading.bad_key)
        known[rows] = stored.has(bad)
        return scatter(keys, rows, bad), known

    def _under(self, files: pa.Table, key: Callable[[Reading, str], str]) -> pa.ChunkedArray:
        parts = []
        for batch in files.to_batches(_HASHED_AT_ONCE):
            readings = map(self.readings.__getitem__, batch["format"].to_pylist())
            parts.append(
                pa.array(map(key, readings, batch["content_hash"].to_pylist()), pa.string())
            )
        return pa.chunked_array(parts, pa.string())

    def _record(self, rows: Rows, hashes: pa.Table) -> None:
        # A file that changed after it was listed keeps no stamp, so the next run reads it again.
        listed = mask(pc.equal(hashes["stamp"], self.files["stamp"].take(rows)))
        hashes = put(hashes, stamp=where(listed, hashes["stamp"], pa.scalar(None, pa.binary())))
        changed = {
            name: scatter(self.files[name], rows, hashes[name]) for name in hashes.schema.names
        }
        self.files = put(self.files, **changed)


class Storing(Ingest):
    def __init__(
        self, files: pa.Table, readings: Readings, retracted: pa.Table, pipeline: Pipeline
    ) -> None:
        super().__init__(files, readings, retracted)
        self._pipeline, self._writer = pipeline, pipeline.writer

    def _read(self, wanted: Mask) -> None:
        pipeline, hashed = self._pipeline, present(self.files["content_hash"])
        wanted = wanted & ~(hashed & retractions.covered(self.files, self.retracted))
        if not wanted.any():
            return
        stored = (
            Lookup(self._writer.location, DOCUMENTS, [])
            if pipeline.force
            else self._writer.lookup(DOCUMENTS)
        )
        wanted[wanted & hashed] = ~self._keys(wanted & hashed, stored)[1]
        if len(rows := np.flatnonzero(wanted)):
            known = self._share_known(stored, self.files["size"].take(rows))
            out = frozenset(retractions.contents(self.retracted).to_pylist())
            job = ReadJob(pipeline.recipe, self.readings, self._writer.location, known, out)
            self._record(*Reader(pipeline, job, self.files).read(rows))

    def _results(self) -> pa.Table:
        stored = self._writer.lookup(DOCUMENTS)
        return stored.fetch(self._keys(has_result(self.files), stored)[0], RESULT_COLUMNS)

    def _share_known(self, stored: Lookup, sizes: pa.ChunkedArray) -> DataFile | None:
        """Workers stop at the hash of known content, which has the size of one of their files."""
        location = self._writer.location
        found = read_files(location, DOCUMENTS, stored.files, ["document_key", "size"])
        keys = found.filter(pc.is_in(found["size"], pc.unique(sizes))).select(["document_key"])
        name = self._writer.scratch_name()
        return DataFile(name, parquet.write(location, name, keys, "lz4")) if len(keys) else None


class Hashing(Ingest):
    """For a dry run. Content that is not stored gets a result that equals no other."""

    def __init__(
        self,
        files: pa.Table,
        readings: Readings,
        retracted: pa.Table,
        stored: Lookup,
        recipe: Recipe,
        progress: Progress,
    ) -> None:
        super().__init__(files, readings, retracted)
        self._stored, self._recipe, self._progress = stored, recipe, progress

    def _read(self, wanted: Mask) -> None:
        rows, parts = np.flatnonzero(wanted & ~present(self.files["content_hash"])), []
        for first in range(0, len(rows), _HASHED_AT_ONCE):
            batch = rows[first : first + _HASHED_AT_ONCE]
            parts.append(hashes := hash_files(self._recipe, files_at(self.files, batch)))
            self._progress.work.files_read += len(hashes) - hashes["content_hash"].null_count
            self._progress.advance("hash", first + len(batch), len(rows), "files")
        if parts:
            self._record(rows, pa.concat_tables(parts))

    def _results(self) -> pa.Table:
        keys, known = self._keys(has_result(self.files), self._stored)
        results = self._stored.fetch(keys.filter(known), RESULT_COLUMNS)
        results = columns.pick(results, np.where(known, np.cumsum(known) - 1, -1))
        content = self.files["content_hash"].filter(has_result(self.files))
        unknown = {
            name: pc.coalesce(results[name], content) for name in ("result_hash", "metadata")
        }
        return put(results, content_hash=content, **unknown)
