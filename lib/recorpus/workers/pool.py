"""A queue of tasks served by workers that start only when there is work for them."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from recorpus.errors import RecorpusError
from recorpus.workers.process import WorkerDied

T = TypeVar("T")
_ATTEMPTS = 3
_PAUSE_SECONDS = 0.1
_CLOSING_SECONDS = 5


class NotReady(Exception):
    """The worker was lost before the call began, so the task is not to blame."""


class Runner(Protocol):
    def ready(self) -> None:
        """Wait until a call would start at once."""

    def call(self, function: Callable[..., T], *args: object) -> T: ...

    def close(self) -> None: ...


@dataclass
class _Task:
    future: Future[Any]
    function: Callable[..., Any]
    args: tuple[object, ...]
    deaths: int = 0


class Pool:
    def __init__(self, make_runner: Callable[[], Runner], lanes: int = 1) -> None:
        """`lanes` is how many calls one runner takes at a time."""
        self._make_runner, self._lanes = make_runner, lanes
        self._tasks: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        self._runners: list[Runner] = []
        self._threads: list[threading.Thread] = []
        self._unfinished: set[Future[Any]] = set()
        self._serving: set[int] = set()
        self._closed = threading.Event()

    def submit(self, size: int, function: Callable[..., T], *args: object) -> Future[T]:
        """Start another runner if all are busy and there are fewer than `size`."""
        future: Future[T] = Future()
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        self._tasks.put(_Task(future, function, args))
        if len(self._runners) < size and len(self._unfinished) > len(self._runners) * self._lanes:
            self._runners.append(runner := self._make_runner())
            for _ in range(self._lanes):
                thread = threading.Thread(target=self._serve, args=(runner,), daemon=True)
                thread.start()
                self._threads.append(thread)
        return future

    def close(self) -> None:
        """Waits for the threads: one that calls Ray after its shutdown would start Ray anew."""
        self._closed.set()
        for _ in self._threads:
            self._tasks.put(None)
        for runner in self._runners:
            runner.close()
        deadline = time.monotonic() + _CLOSING_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _serve(self, runner: Runner) -> None:
        me, false_starts = threading.get_ident(), 0
        while not self._closed.is_set():
            try:
                runner.ready()  # Until then the task stays in the queue, for any runner that is.
            except (RecorpusError, WorkerDied, OSError) as error:
                self._serving.discard(me)
                # For a while, a cluster goes on placing workers on a node that it has lost.
                false_starts += 1
                hopeless = false_starts >= _ATTEMPTS or not isinstance(error, WorkerDied)
                with suppress(queue.Empty):
                    if hopeless and not self._serving and (task := self._tasks.get_nowait()):
                        task.future.set_exception(error)
                self._closed.wait(_PAUSE_SECONDS)
                continue
            false_starts = 0
            self._serving.add(me)
            if task := self._tasks.get():
                self._attempt(runner, task)

    def _attempt(self, runner: Runner, task: _Task) -> None:
        try:
            task.future.set_result(runner.call(task.function, *task.args))
        except NotReady:
            self._tasks.put(task)
        except WorkerDied as death:
            task.deaths += 1
            if task.deaths < _ATTEMPTS and not self._closed.is_set():
                self._tasks.put(task)
            else:
                task.future.set_exception(death)
        except Exception as error:
            task.future.set_exception(error)
