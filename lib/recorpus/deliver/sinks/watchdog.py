"""Gives up on a sink that stops answering, whatever its client library would do."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing, suppress
from typing import TypeVar

from recorpus import cancel
from recorpus.deliver.sinks.kinds import check_sink, target_class
from recorpus.deliver.sinks.target import Target
from recorpus.errors import RecorpusError
from recorpus.recipe.sinks import Sink

T = TypeVar("T")
ROWS_PER_TIMEOUT = 2_000
_LONGEST_MESSAGE = 400


class SinkFailed(RecorpusError):
    """The message is one line, with no secret in it."""


class Watchdog:
    """Only the time that the sink takes counts, and not what the store takes to feed it."""

    def __init__(self, name: str, sink: Sink, may_write: Callable[[], None] = lambda: None) -> None:
        """`may_write` raises if the store is no longer held."""
        self._name, self._sink, self._may_write = name, sink, may_write
        self._deadline, self._abandoned = math.inf, False
        self.notices: list[str] = []

    def watch(self, work: Callable[[Target], T], tick: Callable[[], None] = lambda: None) -> T:
        """Do some work with the sink in a thread of its own, calling `tick` in this one."""
        outcome: Future[T] = Future()
        title = f"recorpus sink {self._sink.url} {self._sink.table}"
        stalled = [thread for thread in threading.enumerate() if thread.name == title]
        thread = threading.Thread(None, self._work, title, (work, outcome, stalled), daemon=True)
        thread.start()
        try:
            while thread.is_alive():
                thread.join(cancel.CHECK_SECONDS)
                cancel.check()
                tick()
                if time.monotonic() > self._deadline and not outcome.done():
                    raise SinkFailed(
                        f"no answer in time (its timeout_seconds is {self._sink.timeout_seconds})"
                    )
                if time.monotonic() > self._deadline:  # It is only the closing that hangs.
                    break
        finally:
            self._abandoned = True
        return outcome.result()

    def expect(self, rows: int = 0) -> None:
        """The sink is about to be asked for something that involves so many rows."""
        if self._abandoned:
            raise SinkFailed("given up on")
        self._may_write()
        self._allow(rows)

    def feeding(self, batches: Iterable[T], rows: Callable[[T], int], last: int) -> Iterator[T]:
        """For a sink to read. After the last, it has time for `last` rows to build its indexes."""
        self.rest()
        for batch in batches:
            self.expect(rows(batch))
            yield batch
            self.rest()
        self.expect(last)

    def reading(self, rows: Iterable[T]) -> Iterator[T]:
        self.expect()
        for row in rows:
            yield row
            self._allow(0)
            if self._abandoned:
                self.expect()
        self.rest()

    def rest(self) -> None:
        self._deadline = math.inf

    def _allow(self, rows: int) -> None:
        allowed = self._sink.timeout_seconds * (1 + rows // ROWS_PER_TIMEOUT)
        self._deadline = time.monotonic() + allowed

    def _work(
        self, work: Callable[[Target], T], outcome: Future[T], stalled: list[threading.Thread]
    ) -> None:
        try:
            check_sink(self._name, self._sink)
            kind = target_class(self._sink.kind)
            self.expect()
            for thread in stalled:  # Its last request must not land after ours.
                thread.join()
            self.expect()
            with closing(kind(self._sink, self.notices.append)) as target:
                result = work(target)
                self._allow(0)
                outcome.set_result(result)
        except BaseException as error:  # A plug-in may raise anything.
            with suppress(Exception):
                outcome.set_exception(SinkFailed(self._described(error)))

    def _described(self, error: BaseException) -> str:
        """Later lines are where databases quote the row at fault."""
        text = str(error).strip().partition("\n")[0] or type(error).__name__
        # A library quotes a secret that it cannot send, with its line end or the like escaped.
        for word in (self._sink.secret or "").split():
            text = text.replace(word, "***").replace(repr(word)[1:-1], "***")
        return text[:_LONGEST_MESSAGE]
