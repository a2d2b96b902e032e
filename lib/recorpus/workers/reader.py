"""The driver's side of reading: batches of files out, hashes and thin document rows back.

Text goes from worker to worker through scratch files in the store. The exception is raw text for
the redaction model, which must not be written down and so passes through the driver's memory.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from recorpus.plan.columns import Rows
from recorpus.store.lookup import Lookup
from recorpus.store.schemas import REDACTIONS
from recorpus.workers.fetch import HASHES, files_at
from recorpus.workers.parse import ReadJob
from recorpus.workers.pipeline import TASKS_PER_WORKER, Pipeline
from recorpus.workers.process import WorkerDied
from recorpus.workers.read import Read, Spans, Survey, read_files, survey_files

_BATCH_FILES, _BATCH_BYTES = 1024, (2**17, 2**22)


class Reader:
    def __init__(self, pipeline: Pipeline, job: ReadJob, files: pa.Table) -> None:
        self._pipeline, self._job, self._files = pipeline, job, files
        self._hashed: list[tuple[Rows, pa.Table]] = []
        self._passages: dict[int, list[str]] = {}
        self._redactions: Lookup | None = None

    def read(self, rows: Rows) -> tuple[Rows, pa.Table]:
        """Read some rows of the files. Returns those rows in some order, and their `HASHES`."""
        pipeline, sizes = self._pipeline, np.asarray(self._files["size"].take(rows))
        if screening := pipeline.backlogs.get(REDACTIONS.name):
            pipeline.drain(_Batches(pipeline, "survey", rows, sizes, self._survey, self._surveyed))
            self._redactions = pipeline.writer.lookup(REDACTIONS, screening.fingerprint)
        pipeline.drain(_Batches(pipeline, "read", rows, sizes, self._read, self._was_read))
        rows_read, hashes = zip(*self._hashed, strict=True)
        return np.concatenate(rows_read), pa.concat_tables(hashes)

    def _survey(self, rows: Rows) -> Future[Survey]:
        return self._pipeline.executor.on_cpu(survey_files, self._job, files_at(self._files, rows))

    def _surveyed(self, rows: Rows, survey: Survey | WorkerDied) -> None:
        if isinstance(survey, Survey):
            self._pipeline.progress.work.add(survey.work)
            self._passages.update(zip(rows.tolist(), survey.keys, strict=True))
            backlog = self._pipeline.backlogs[REDACTIONS.name]
            backlog.want(None, survey.passages.filter(backlog.claim(survey.passages["text_hash"])))

    def _read(self, rows: Rows) -> Future[Read]:
        staging = self._pipeline.writer.scratch_name()
        files = files_at(self._files, rows)
        return self._pipeline.executor.on_cpu(
            read_files, self._job, files, staging, self._spans(rows)
        )

    def _spans(self, rows: Rows) -> Spans:
        if not self._redactions:
            return {}
        keys = [key for row in rows.tolist() for key in self._passages.get(row, ())]
        found = self._redactions.fetch(pa.array(keys, pa.string()), ["spans"])[0].to_pylist()
        return {
            key: [(span["start"], span["end"], span["type"]) for span in spans]
            for key, spans in zip(keys, found, strict=True)
        }

    def _was_read(self, rows: Rows, read: Read | WorkerDied) -> None:
        if isinstance(read, WorkerDied):
            failed = [{"unreadable": f"its worker died: {read}"}]
            self._hashed.append((rows, pa.Table.from_pylist(failed, HASHES)))
            return
        self._hashed.append((rows, read.hashes))
        self._pipeline.progress.work.add(read.work)
        if read.staged:
            self._pipeline.add_texts(read.staged, read.texts)
        if len(read.documents):
            self._pipeline.add_documents(read.documents)


class _Batches:
    """Runs a task on batches of about equal bytes, several for each worker."""

    def __init__(
        self,
        pipeline: Pipeline,
        name: str,
        rows: Rows,
        sizes: Rows,
        start: Callable[[Rows], Future[Any]],
        finish: Callable[[Rows, Any], None],
    ) -> None:
        self._pipeline, self._name, self._start, self._finish = pipeline, name, start, finish
        weights = sizes + _BATCH_BYTES[1] // _BATCH_FILES
        most = np.clip(weights.sum() // (4 * pipeline.executor.cpu_workers()), *_BATCH_BYTES)
        before = np.cumsum(weights) - weights
        self._waiting = deque(np.split(rows, np.flatnonzero(np.diff(before // most)) + 1))
        self._running, self._done, self._total = 0, 0, len(rows)
        pipeline.progress.advance(name, 0, self._total, "files")

    @property
    def busy(self) -> bool:
        return bool(self._waiting or self._running)

    def start_tasks(self) -> None:
        while (
            self._waiting
            and self._running < TASKS_PER_WORKER * self._pipeline.executor.cpu_workers()
        ):
            rows = self._waiting.popleft()
            self._pipeline.watch(self._start(rows), partial(self._ended, rows))
            self._running += 1

    def _ended(self, rows: Rows, future: Future[Any]) -> None:
        self._running -= 1
        try:
            outcome = future.result()
        except WorkerDied as death:
            if len(rows) > 1:  # One file may be to blame, and it must cost only itself.
                self._waiting += np.array_split(rows, 2)
                return
            outcome = death
        self._finish(rows, outcome)
        self._done += len(rows)
        self._pipeline.progress.advance(self._name, self._done, self._total, "files")
