"""Stopping a run, by a signal or from another thread, but never in the middle of a commit."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

CHECK_SECONDS = 0.2
MESSAGE = "Cancelled. Nothing was published; finished work is kept."


class Cancelled(KeyboardInterrupt):
    def __init__(self, signum: int) -> None:
        super().__init__(MESSAGE)
        self.exit_code = 128 + signum


class _State(threading.local):
    """A run is driven by one thread, so runs in one process never hold or stop each other."""

    held = 0
    pending: int | None = None
    requests: tuple[threading.Event, ...] = ()


_state = _State()


def cancel_on_signals() -> None:
    """For the command line only: a library leaves its host's handlers alone."""

    def handle(signum: int, _frame: object) -> None:
        if not _state.held:
            raise Cancelled(signum)
        _state.pending = signum

    for signum in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signum, handle)


@contextmanager
def one_run(*requests: threading.Event) -> Iterator[None]:
    """Setting one of the `requests` stops the block. A point of no return lasts to its end."""
    before = _state.held, _state.requests
    _state.requests = requests
    try:
        yield
    finally:
        _state.held, _state.requests = before
    _raise_pending()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Finish the block before a signal or a request takes effect."""
    _state.held += 1
    try:
        yield
    finally:
        _state.held -= 1
    _raise_pending()


def point_of_no_return() -> None:
    """Let this run finish: one that publishes must not claim to be cancelled."""
    _state.held += 1


def check() -> None:
    """Raise if this run has been asked to stop. Waits call it often."""
    _raise_pending()
    if not _state.held and any(request.is_set() for request in _state.requests):
        raise Cancelled(signal.SIGINT)


def _raise_pending() -> None:
    if not _state.held and (signum := _state.pending):
        _state.pending = None
        raise Cancelled(signum)
