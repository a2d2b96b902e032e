"""A queue of tasks served by workers that start only when there is work for them."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

from recorpus.errors import RecorpusError
from recorpus.workers.process import WorkerDied

T = TypeVar("T")
_ATTEMPTS = 3


class Runner(Protocol):
    def ready(self) -> None:
        """Wait until a call would start at once."""

    def call(self, function: Callable[..., T], *args: object) -> T: ...

    def close(self) -> None: ...


class Pool:
    def __init__(self, make_runner: Callable[[], Runner], lanes: int = 1) -> None:
        """`lanes` is how many calls one runner takes at a time."""
        self._make_runner, self._lanes = make_runner, lanes
        self._tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._runners: list[Runner] = []
        self._unfinished: set[Future[Any]] = set()
        self._serving: set[int] = set()
        self._closed = False

    def submit(self, size: int, function: Callable[..., T], *args: object) -> Future[T]:
        """Start another runner if all are busy and there are fewer than `size`."""
        future: Future[T] = Future()
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        self._tasks.put((future, function, args))
        if len(self._runners) < size and len(self._unfinished) > len(self._runners) * self._lanes:
            self._runners.append(runner := self._make_runner())
            for _ in range(self._lanes):
                threading.Thread(target=self._serve, args=(runner,), daemon=True).start()
        return future

    def close(self) -> None:
        self._closed = True
        for runner in self._runners:
            for _ in range(self._lanes):
                self._tasks.put(None)
            runner.close()

    def _serve(self, runner: Runner) -> None:
        me = threading.get_ident()
        while not self._closed:
            failure = None
            try:
                runner.ready()  # Until then the task stays in the queue, for any runner that is.
                self._serving.add(me)
            except (RecorpusError, WorkerDied, OSError) as error:
                self._serving.discard(me)
                if self._serving:
                    continue
                failure = error
            if (task := self._tasks.get()) is None:
                return
            future, function, args = task
            try:
                if failure:
                    raise failure
                future.set_result(self._call(runner, function, args))
            except Exception as error:
                future.set_exception(error)

    def _call(self, runner: Runner, function: Callable[..., T], args: tuple[object, ...]) -> T:
        for _ in range(_ATTEMPTS - 1):
            try:
                return runner.call(function, *args)
            except WorkerDied:
                if self._closed:
                    raise
        return runner.call(function, *args)
