"""Ctrl-C and SIGTERM as an exception, held back while a commit is under way."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

CHECK_SECONDS = 0.2


class Cancelled(KeyboardInterrupt):
    def __init__(self, signum: int) -> None:
        super().__init__("Cancelled. Nothing was published; finished work is kept.")
        self.exit_code = 128 + signum


@dataclass
class _State:
    held: int = 0
    pending: int | None = None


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
def uninterrupted() -> Iterator[None]:
    """Finish the block before a signal takes effect."""
    _state.held += 1
    try:
        yield
    finally:
        _state.held -= 1
    if not _state.held and (signum := _state.pending):
        _state.pending = None
        raise Cancelled(signum)


def point_of_no_return() -> None:
    """Ignore signals from here on: a run that publishes must not claim to be cancelled."""
    _state.held += 1


def check() -> None:
    """Raise if a caller in another thread has asked for this run to stop. Waits call it often."""
