"""The driver's account of one stage: the results that are wanted and not yet stored."""

import time
from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from recorpus.plan.columns import Mask
from recorpus.store.keys import KeySet, as_keys
from recorpus.store.parquet import DataFile
from recorpus.store.spec import TableSpec
from recorpus.store.writer import Writer
from recorpus.workers.infer import Inferred, Slice

# A task's work is lost if the run is killed, and each task leaves one file.
_TASK_SECONDS = 4.0
_MOST_TOKENS = 4_000_000
_GROWTH = 8


@dataclass(frozen=True)
class Task:
    slices: list[Slice]
    first: int
    """How many of the stage's rows were queued before this task's."""
    tokens: int


class Backlog:
    def __init__(
        self, writer: Writer, spec: TableSpec, fingerprint: str | None, *, force: bool
    ) -> None:
        self._writer, self.spec, self.fingerprint, self._force = writer, spec, fingerprint, force
        self._queue: deque[Slice] = deque()
        self._waiting_since = 0.0
        self._started: set[int] = set()
        self.budget = 0
        """Tokens for a task, which follow the measured rate."""
        self.rows_wanted = self._rows_taken = self.bytes_queued = 0
        self.tokens_wanted = self.tokens_queued = self.tokens_done = 0
        self.files: list[DataFile] = []
        """Written, and not yet committed."""

    @cached_property
    def _accounted(self) -> KeySet:
        return KeySet(
            None if self._force else self._writer.lookup(self.spec, self.fingerprint).index
        )

    @property
    def running(self) -> int:
        return len(self._started)

    @property
    def queued(self) -> int:
        return self.rows_wanted - self._rows_taken

    @property
    def rows_finished(self) -> int:
        """How many rows, in the order they were wanted, are all written."""
        return min(self._started, default=self._rows_taken)

    def claim(self, keys: pa.ChunkedArray) -> Mask:
        """Which keys are neither stored nor claimed. The caller must `want` those."""
        return self._accounted.claim(as_keys(keys))

    def want(self, file: DataFile | None, wanted: pa.Table) -> None:
        """Queue a slice, whose table also has a `tokens` column."""
        if len(wanted):
            if not self._queue:
                self._waiting_since = time.monotonic()
            self._queue.append((file, wanted))
            tokens = int(np.asarray(wanted["tokens"]).sum())
            self.rows_wanted += len(wanted)
            self.tokens_wanted += tokens
            self.tokens_queued += tokens
            self.bytes_queued += wanted.nbytes

    def is_due(self) -> bool:
        waited = time.monotonic() - self._waiting_since
        return bool(self._queue) and (self.tokens_queued >= self.budget or waited > _TASK_SECONDS)

    def take(self, budget: int) -> Task:
        slices: list[Slice] = []
        first, taken = self._rows_taken, 0
        while self._queue and (taken < budget or not slices):
            file, wanted = self._queue.popleft()
            # No row has under one token, so the budget is met within that many rows.
            tokens = np.cumsum(wanted["tokens"][: max(1, budget - taken)])
            end = min(int(np.searchsorted(tokens, budget - taken)) + 1, len(tokens))
            self.bytes_queued -= wanted.nbytes
            if len(rest := wanted[end:]):
                self._queue.appendleft((file, rest))
                self.bytes_queued += rest.nbytes
            # A slice would pickle with all of its parent's buffers.
            slices.append((file, wanted.take(np.arange(end))))
            taken += int(tokens[end - 1])
            self._rows_taken += end
        self.tokens_queued -= taken
        self._waiting_since = time.monotonic()
        self._started.add(first)
        return Task(slices, first, taken)

    def finish(self, task: Task, result: Inferred) -> None:
        self._started.remove(task.first)
        self.files.append(result.file)
        self.tokens_done += task.tokens
        if 2 * task.tokens > self.budget or result.seconds > _TASK_SECONDS:
            fitting = task.tokens * _TASK_SECONDS / max(result.seconds, 1e-3)
            self.budget = int(min(fitting, self.budget * _GROWTH, _MOST_TOKENS)) + 1
