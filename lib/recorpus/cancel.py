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
    delivering = False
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
    """Setting one of the `requests` stops the block. What `entering` does ends with it."""
    before = _state.held, _state.requests
    _state.requests = requests
    try:
        yield
    finally:
        _state.held, _state.requests = before
        _state.delivering = False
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


def entering(step: str | None) -> None:
    """A run that publishes must not claim to be cancelled, so from there on it finishes.

    Only the wait for a sink can still be cut short, which leaves that sink behind.
    """
    if step == "publish":
        _state.held += 1
    if step == "deliver":
        _state.delivering = True


def check() -> None:
    """Raise if this run has been asked to stop. Waits call it often."""
    _raise_pending()
    asked = _state.pending or any(request.is_set() for request in _state.requests)
    if asked and (_state.delivering or not _state.held):
        raise Cancelled(_state.pending or signal.SIGINT)


def _raise_pending() -> None:
    if not _state.held and (signum := _state.pending):
        _state.pending = None
        raise Cancelled(signum)
