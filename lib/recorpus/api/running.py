"""A run on a thread of its own, while the caller's thread takes its events.

A `KeyboardInterrupt` can land between any two instructions, but only in the main thread. There it
finds a caller that merely waits, so it never tears a commit or the release of a lease, and no
signal handler has to be installed.
"""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from recorpus import cancel
from recorpus.api.failures import own_errors
from recorpus.errors import RecorpusError
from recorpus.progress import Event
from recorpus.report import Report

Observer = Callable[[Event], object]


class RunCancelled(RecorpusError):
    """The `cancel` event of a run was set. Nothing was published; finished work is kept."""


class Running:
    def __init__(
        self, report: Report, observer: Observer | None, request: threading.Event | None
    ) -> None:
        self._report, self._observer = report, observer
        self._abandoned = threading.Event()
        self._requests = [self._abandoned, *([request] if request else [])]
        self._events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        self._observed = threading.Semaphore(0)
        report.progress.observer = self._hand_over

    def perform(self, work: Callable[[], None]) -> None:
        """However this ends, `work` has ended before."""
        with ThreadPoolExecutor(1, "recorpus-run") as thread:
            try:
                future = thread.submit(self._work, work)
                while event := self._next_event():
                    if self._observer:
                        self._observer(event)
                    self._observed.release()
            except BaseException:
                self._abandoned.set()
                self._observed.release()
                raise
        future.result()

    def _next_event(self) -> Event | None:
        while True:
            # The kernel may give a signal to any thread, and then nothing wakes this one for it.
            with suppress(queue.Empty):
                return self._events.get(timeout=cancel.CHECK_SECONDS)

    def _work(self, work: Callable[[], None]) -> None:
        try:
            with own_errors(), cancel.one_run(*self._requests), self._report.recording():
                cancel.check()
                work()
        except cancel.Cancelled as error:
            # That is a KeyboardInterrupt, which would stop the event loop of a task that met it.
            raise RunCancelled(str(error)) from None
        finally:
            self._events.put(None)

    def _hand_over(self, event: Event) -> None:
        """Waits for the observer, so that one that cancels stops the run at that very event."""
        if not self._abandoned.is_set():
            self._events.put(event)
            self._observed.acquire()
        if event["event"] in ("step", "progress"):
            cancel.check()
            cancel.entering(event.get("step"))
