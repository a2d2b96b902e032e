"""Streams texts through the stages that lack their results, committing as it goes."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from recorpus import cancel
from recorpus.errors import RecorpusError
from recorpus.plan.columns import Mask
from recorpus.progress import Progress
from recorpus.recipe.resolve import Recipe
from recorpus.store import parquet, rewrite
from recorpus.store.keys import KeySet, as_keys
from recorpus.store.parquet import DataFile
from recorpus.store.schemas import DOCUMENTS, MENTIONS, TABLES, TEXTS, VECTORS
from recorpus.store.writer import Writer
from recorpus.workers.backlog import Backlog, Task
from recorpus.workers.executor import Executor, Placement
from recorpus.workers.infer import InferJob, Inferred, infer
from recorpus.workers.process import WorkerDied
from recorpus.workers.stages import STAGES

FLUSH_SECONDS = 15.0
TASKS_PER_WORKER = 2
_MOST_QUEUED_BYTES = 2**27
_FIRST_BUDGET = {"plain": 500_000, "cuda": 250_000, "cpu": 2_000}


class Feed(Protocol):
    """Brings the pipeline new texts."""

    @property
    def busy(self) -> bool: ...

    def start_tasks(self) -> None: ...


class Pipeline:
    def __init__(
        self,
        writer: Writer,
        executor: Executor,
        recipe: Recipe,
        fingerprints: Mapping[str, str],
        progress: Progress,
        *,
        force: bool = False,
    ) -> None:
        self.writer, self.executor, self.recipe = writer, executor, recipe
        self.progress, self.force = progress, force
        self.backlogs = {
            name: Backlog(writer, TABLES[name], fingerprints.get(name), force=force)
            for name in STAGES
            if name == TEXTS.name or name in fingerprints
        }
        self._running: dict[Future[Any], Callable[[Future[Any]], None]] = {}
        self._parsed = KeySet()
        self._documents: deque[tuple[int, pa.Table]] = deque()
        self._flushed = time.monotonic()

    def plain_stages(self) -> list[str]:
        """Those that need a text and nothing else. The others wait for their context."""
        waits = {VECTORS.name: self.recipe.header_tokens, MENTIONS.name: self.recipe.induces}
        return [name for name in self.backlogs if not waits.get(name)]

    def watch(self, future: Future[Any], handle: Callable[[Future[Any]], None]) -> None:
        self._running[future] = handle

    def add_texts(self, staged: DataFile, texts: pa.Table) -> None:
        kinds = np.asarray(texts["kinds"])
        for name in self.plain_stages():
            backlog, rows = self.backlogs[name], np.flatnonzero(kinds & STAGES[name].kinds)
            rows = rows[backlog.claim(texts["text_hash"].take(rows))]
            backlog.want(staged, pa.table({"row": rows, "tokens": texts["tokens"].take(rows)}))

    def add_documents(self, documents: pa.Table) -> None:
        """After their texts were added. Two workers may have met the same content."""
        documents = documents.filter(self._parsed.claim(as_keys(documents["document_key"])))
        if len(documents):
            self._documents.append((self.backlogs[TEXTS.name].rows_wanted, documents))

    def has_parsed(self, keys: pa.Array) -> Mask:
        return self._parsed.has(as_keys(keys))

    def drain(self, feed: Feed | None = None) -> None:
        """Do all that is queued. What is finished is committed, however this ends."""
        try:
            while self._start_tasks(feed):
                cancel.check()
                done, _ = wait(
                    self._running, timeout=cancel.CHECK_SECONDS, return_when=FIRST_COMPLETED
                )
                with cancel.uninterrupted():
                    for future in done:
                        self._running.pop(future)(future)
                # Each flush of a forced run would rewrite the files that it supersedes.
                if not self.force and time.monotonic() - self._flushed > FLUSH_SECONDS:
                    self._flush()
        except BaseException:
            with suppress(RecorpusError, OSError):  # The first failure is the one to report.
                if not self.force:
                    self._flush()
            raise
        self._flush()

    def _start_tasks(self, feed: Feed | None) -> bool:
        for backlog in self.backlogs.values():
            while backlog.queued and (task := self._next_task(backlog, bool(feed and feed.busy))):
                self._start(backlog, task)
        if (
            feed
            and sum(backlog.bytes_queued for backlog in self.backlogs.values()) < _MOST_QUEUED_BYTES
        ):
            feed.start_tasks()
        return bool(self._running)

    def _next_task(self, backlog: Backlog, more_coming: bool) -> Task | None:
        executor = self.executor
        workers, first = executor.cpu_workers(), _FIRST_BUDGET["plain"]
        if STAGES[backlog.spec.name].task:
            device, threads = executor.placement.device, executor.placement.threads
            workers = executor.model_workers(backlog.tokens_wanted)
            first = _FIRST_BUDGET[device] * (threads if device == "cpu" else 1)
        backlog.budget = backlog.budget or first
        # Reading pauses when the queues are full, so a full queue must not wait for more.
        waits = (
            more_coming
            and not backlog.is_due()
            and backlog.bytes_queued < _MOST_QUEUED_BYTES // len(STAGES)
        )
        if backlog.running >= TASKS_PER_WORKER * workers or waits:
            return None
        # The last of the work is shared out, so that no worker is left with all of it.
        share = max(first // 4, -(-backlog.tokens_queued // workers))
        return backlog.take(backlog.budget if more_coming else min(backlog.budget, share))

    def _start(self, backlog: Backlog, task: Task) -> None:
        name, executor = backlog.spec.name, self.executor
        placement, submit = Placement("cpu", 1), executor.on_text
        if STAGES[name].task:
            placement, submit = executor.placement, executor.on_model
        job = InferJob(self.recipe, self.writer.location, name, backlog.fingerprint, placement)
        future = submit(backlog.tokens_wanted, infer, job, task.slices)
        self.watch(future, partial(self._finish, backlog, task))
        self._report(backlog)

    def _finish(self, backlog: Backlog, task: Task, future: Future[Inferred]) -> None:
        try:
            result = future.result()
        except WorkerDied as death:
            raise RecorpusError(
                f"A worker computing {backlog.spec.name} kept dying: {death}. It may lack "
                "memory. Finished work is kept for the next run."
            ) from death
        backlog.finish(task, result)
        self.progress.work.add(result.work)
        if STAGES[backlog.spec.name].task:
            self.progress.spend(f"{self.executor.placement.device}_busy", result.seconds)
        self._report(backlog)

    def _report(self, backlog: Backlog) -> None:
        if task := STAGES[backlog.spec.name].task:
            self.progress.advance(task, backlog.tokens_done, backlog.tokens_wanted, "tokens")

    def _flush(self) -> None:
        """A document is committed after its texts, so a stored one never needs reading again."""
        commit = partial(rewrite.supersede, self.writer) if self.force else self.writer.commit

        def commit_stage(backlog: Backlog) -> None:
            commit(backlog.spec, backlog.files)
            backlog.files = []

        with cancel.uninterrupted():
            self._flushed = time.monotonic()
            parquet.each(commit_stage, [each for each in self.backlogs.values() if each.files])
            ready, stored = [], self.backlogs[TEXTS.name].rows_finished
            while self._documents and self._documents[0][0] <= stored:
                ready.append(self._documents.popleft()[1])
            if ready:
                rows = pa.concat_tables(ready)
                commit(DOCUMENTS, [parquet.write_rows(self.writer.location, DOCUMENTS, rows)])
