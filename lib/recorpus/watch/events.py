"""What the operating system reports of changes in some folders."""

import os
from collections.abc import Generator, Sequence

import watchfiles
from watchfiles._rust_notify import WatchfilesRustInternalError

from recorpus import cancel

_TICK_MS = 50


class EventsLost(Exception):
    """Anything may have changed, and no more events will come."""


class Events:
    """They are collected from now on, also while a run is under way."""

    def __init__(self, folders: Sequence[str]) -> None:
        self._folders = folders
        self._inodes = self._identify()
        self._batches: Generator[set[tuple[watchfiles.Change, str]]] = watchfiles.watch(
            *folders,
            watch_filter=None,
            debounce=_TICK_MS,
            step=_TICK_MS // 2,
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
        )
        self.take()  # Only now does the library begin to listen.

    def take(self) -> set[str]:
        """The paths touched since the last call. Waits a moment if there are none."""
        try:
            with cancel.uninterrupted():  # The library would forget which signal it was.
                batch = next(self._batches)
        except (OSError, UnicodeError, WatchfilesRustInternalError) as error:
            raise EventsLost(str(error)) from None
        # Events follow the folder that was opened, not its name.
        gone = any((watchfiles.Change.deleted, folder) in batch for folder in self._folders)
        if gone or self._identify() != self._inodes:
            raise EventsLost("a source folder was replaced")
        return {path for _, path in batch}

    def close(self) -> None:
        self._batches.close()

    def _identify(self) -> list[tuple[int, int]]:
        try:
            return [(found.st_dev, found.st_ino) for found in map(os.stat, self._folders)]
        except OSError as error:
            raise EventsLost(f"{error.filename}: {error.strerror}") from None
