"""Streams files through the read task and new texts through each stage, committing as it goes.

Only keys and thin document rows reach the driver. Text goes from worker to worker through
scratch files in the store.
"""

import itertools
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus import cancel
from recorpus.errors import RecorpusError
from recorpus.plan.columns import Rows
from recorpus.progress import Progress
from recorpus.recipe import fingerprints
from recorpus.recipe.resolve import Recipe
from recorpus.store import parquet, rewrite
from recorpus.store.keys import KeySet, as_keys
from recorpus.store.lookup import Lookup
from recorpus.store.schemas import DOCUMENTS, TABLES, TEXTS, VECTORS
from recorpus.store.writer import Writer
from recorpus.workers.backlog import Backlog, Task
from recorpus.workers.executor import Executor
from recorpus.workers.infer import InferJob, Inferred, infer
from recorpus.workers.process import WorkerDied
from recorpus.workers.read import HASHES, File, Read, ReadJob, read_files

FLUSH_SECONDS = 15.0
MODEL_STAGES: Mapping[str, str] = {VECTORS.name: "embed"}
_TASKS_PER_WORKER = 2
_MOST_QUEUED_ROWS = 2_000_000
_FIRST_BUDGET = {None: 500_000, "cuda": 250_000, "cpu": 4_000}
_BATCH_FILES, _BATCH_BYTES = 1024, (2**17, 2**22)
_DOCUMENTS_AT_ONCE = 100_000


class Pipeline:
    def __init__(
        self, writer: Writer, executor: Executor, recipe: Recipe, progress: Progress, *, force: bool
    ) -> None:
        self._writer, self._executor, self._recipe = writer, executor, recipe
        self._progress, self._force = progress, force
        stages: dict[str, str | None] = {TEXTS.name: None, **fingerprints.stages(recipe)}
        self._backlogs = {
            name: Backlog(writer, TABLES[name], fingerprint, force=force)
            for name, fingerprint in stages.items()
        }
        self._running: dict[Future[Any], Callable[[Future[Any]], None]] = {}
        self._batches: deque[Rows] = deque()
        self._reading = 0
        self._staged = itertools.count()
        self._parsed = KeySet()
        self._documents: deque[tuple[int, pa.Table]] = deque()
        self._flushed = time.monotonic()
        self.on_new_content: Callable[[], None] = lambda: None
        self.hashed: list[tuple[Rows, pa.Table]] = []
        """What reading found, for some rows of the files at a time."""

    def read(self, job: ReadJob, files: pa.Table, rows: Rows) -> None:
        """Queue some rows of the plan."""
        self._job, self._files = job, files
        self._files_wanted, self._files_done = len(rows), 0
        if len(rows):
            sizes = np.asarray(files["size"].take(rows))
            self._batches += _batched(rows, sizes, self._executor.cpu_workers())
            self._progress.advance("read", 0, len(rows), "files")

    def complete(self, documents: Lookup, keys: pa.ChunkedArray) -> None:
        """Queue whatever the stages lack for stored documents."""
        texts: Lookup | None = None
        for first in range(0, len(keys), _DOCUMENTS_AT_ONCE):
            part = documents.fetch(
                keys[first : first + _DOCUMENTS_AT_ONCE], ["title_hash", "chunks"]
            )
            found = _texts_of(part)
            for name, backlog in self._backlogs.items():
                if name != TEXTS.name and len(rows := self._missing(backlog, found)):
                    texts = texts or self._writer.lookup(TEXTS)
                    positions = texts.positions(found["text_hash"].take(rows))
                    order = np.argsort(positions)
                    tokens = np.asarray(found["tokens"])[rows[order]]
                    for file, file_rows in texts.by_file(positions[order]):
                        backlog.want(file, file_rows, tokens[: len(file_rows)])
                        tokens = tokens[len(file_rows) :]

    def drain(self) -> None:
        """Do all that is queued. What is finished is committed, however this ends."""
        try:
            while self._start_tasks():
                done, _ = wait(self._running, timeout=1, return_when=FIRST_COMPLETED)
                with cancel.uninterrupted():
                    for future in done:
                        self._running.pop(future)(future)
                if not self._force and time.monotonic() - self._flushed > FLUSH_SECONDS:
                    self._flush()
        except BaseException:
            if not self._force:
                with suppress(RecorpusError, OSError):  # The first failure is the one to report.
                    self._flush()
            raise
        self._flush()

    def _start_tasks(self) -> bool:
        reading = bool(self._batches or self._reading)
        for backlog in self._backlogs.values():
            while backlog.queued and (task := self._next_task(backlog, reading)):
                self._start_infer(backlog, task)
        while (
            self._batches
            and self._reading < _TASKS_PER_WORKER * self._executor.cpu_workers()
            and max(backlog.queued for backlog in self._backlogs.values()) < _MOST_QUEUED_ROWS
        ):
            self._start_read(self._batches.popleft())
        return bool(self._running)

    def _next_task(self, backlog: Backlog, reading: bool) -> Task | None:
        executor = self._executor
        if backlog.spec.name in MODEL_STAGES:
            workers, placement = executor.model_workers(backlog.tokens_wanted), executor.placement
            first = _FIRST_BUDGET[placement.device] * (
                placement.threads if placement.device == "cpu" else 1
            )
        else:
            workers, first = executor.cpu_workers(), _FIRST_BUDGET[None]
        backlog.budget = backlog.budget or first
        if backlog.running >= _TASKS_PER_WORKER * workers or (reading and not backlog.is_due()):
            return None
        # The last of the work is shared out, so that no worker is left with all of it.
        share = max(first // 4, -(-backlog.tokens_queued // workers))
        return backlog.take(backlog.budget if reading else min(backlog.budget, share))

    def _start_infer(self, backlog: Backlog, task: Task) -> None:
        name, executor = backlog.spec.name, self._executor
        placement = executor.placement if name in MODEL_STAGES else None
        job = InferJob(self._recipe, self._writer.location, name, backlog.fingerprint, placement)
        submit = partial(executor.on_model, backlog.tokens_wanted) if placement else executor.on_cpu
        self._running[submit(infer, job, task.slices)] = partial(self._inferred, backlog, task)
        self._report(backlog)

    def _inferred(self, backlog: Backlog, task: Task, future: Future[Inferred]) -> None:
        try:
            result = future.result()
        except WorkerDied as death:
            raise RecorpusError(
                f"A worker computing {backlog.spec.name} died three times: {death}. It may lack "
                "memory. Finished work is kept for the next run."
            ) from death
        backlog.finish(task, result)
        self._progress.work.add(result.work)
        self._report(backlog)

    def _report(self, backlog: Backlog) -> None:
        if task := MODEL_STAGES.get(backlog.spec.name):
            self._progress.advance(task, backlog.tokens_done, backlog.tokens_wanted, "tokens")

    def _start_read(self, rows: Rows) -> None:
        staging = f"{self._writer.scratch}{next(self._staged)}.parquet"
        future = self._executor.on_cpu(read_files, self._job, files_at(self._files, rows), staging)
        self._running[future] = partial(self._was_read, rows)
        self._reading += 1

    def _was_read(self, rows: Rows, future: Future[Read]) -> None:
        self._reading -= 1
        try:
            read = future.result()
        except WorkerDied as death:
            if len(rows) > 1:  # One file may be to blame, and it must cost only itself.
                self._batches += np.array_split(rows, 2)
                return
            hashes = pa.Table.from_pylist([{"unreadable": f"its worker died: {death}"}], HASHES)
        else:
            hashes = read.hashes
            self._accept(read)
        self.hashed.append((rows, hashes))
        self._files_done += len(rows)
        self._progress.advance("read", self._files_done, self._files_wanted, "files")

    def _accept(self, read: Read) -> None:
        self._progress.work.add(read.work)
        if read.staged:
            tokens = np.asarray(read.texts["tokens"])
            for backlog in self._backlogs.values():
                rows = self._missing(backlog, read.texts)
                backlog.want(read.staged, rows, tokens[rows])
        # Two workers may have met the same content.
        documents = read.documents.filter(
            self._parsed.claim(as_keys(read.documents["document_key"]))
        )
        if len(documents):
            self._documents.append((self._backlogs[TEXTS.name].rows_wanted, documents))
            self.on_new_content()

    def _missing(self, backlog: Backlog, texts: pa.Table) -> Rows:
        """Titles count for BM25, but no model sees them."""
        for_model = backlog.spec.name in MODEL_STAGES
        rows = np.flatnonzero(np.asarray(texts["is_chunk"]) | (not for_model))
        return rows[backlog.claim(texts["text_hash"].take(rows))]

    def _flush(self) -> None:
        """A document is committed after its texts, so a stored one never needs reading again."""
        commit = partial(rewrite.supersede, self._writer) if self._force else self._writer.commit
        with cancel.uninterrupted():
            self._flushed = time.monotonic()
            for backlog in self._backlogs.values():
                if backlog.files:
                    commit(backlog.spec, backlog.files)
                    backlog.files = []
            ready, stored = [], self._backlogs[TEXTS.name].rows_finished
            while self._documents and self._documents[0][0] <= stored:
                ready.append(self._documents.popleft()[1])
            if ready:
                rows = pa.concat_tables(ready)
                commit(DOCUMENTS, [parquet.write_rows(self._writer.location, DOCUMENTS, rows)])


def files_at(files: pa.Table, rows: Rows) -> list[File]:
    return [File(**row) for row in files.select(File._fields).take(rows).to_pylist()]


def _batched(rows: Rows, sizes: Rows, workers: int) -> Iterator[Rows]:
    """Batches of about equal bytes, several for each worker."""
    weights = sizes + _BATCH_BYTES[1] // _BATCH_FILES
    most = np.clip(weights.sum() // (4 * workers), *_BATCH_BYTES)
    before = np.cumsum(weights) - weights
    # A file over the size of a batch gets its own, as the bytes before the next have moved on.
    yield from np.split(rows, np.flatnonzero(np.diff(before // most)) + 1)


def _texts_of(documents: pa.Table) -> pa.Table:
    chunks = pc.list_flatten(documents["chunks"])
    titles = documents["title_hash"].drop_null()
    return pa.table(
        {
            "text_hash": pa.chunked_array(
                [*pc.struct_field(chunks, "text_hash").chunks, *titles.chunks], pa.string()
            ),
            "tokens": np.append(pc.struct_field(chunks, "tokens"), np.ones(len(titles), np.int32)),
            "is_chunk": np.arange(len(chunks) + len(titles)) < len(chunks),
        }
    )
