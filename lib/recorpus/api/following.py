"""Keeps an open version true to a store that other processes go on writing."""

import threading
import time
import weakref
from contextlib import ExitStack

from recorpus.api.failures import own_errors
from recorpus.history.reading import opened
from recorpus.search.searcher import Searcher
from recorpus.store.schemas import VERSIONS
from recorpus.store.store import Store
from recorpus.store.table import Table


class Opened:
    """A version under one retraction list. It lasts until its last search or stream has ended."""

    def __init__(self, store: Store, number: int | None) -> None:
        weakref.finalize(self, (stack := ExitStack()).close)
        self.snapshot = stack.enter_context(opened(store, number))
        self.retractions, self._published = store.retractions, _identity(store, number)
        self._loading = threading.Lock()
        self._searcher: Searcher | None = None

    def searcher(self) -> Searcher:
        with self._loading:
            self._searcher = self._searcher or Searcher(self.snapshot)
            return self._searcher

    def holds_for(self, store: Store, number: int | None) -> bool:
        same = self._published == _identity(store, number)
        return same and self.retractions.equals(store.retractions)


class Head:
    """The store as it is now. To see that nothing was published takes two small reads."""

    def __init__(self, uri: str, max_age: float) -> None:
        self.uri, self._max_age = uri, max_age
        self._lock = threading.Lock()
        self._store: Store | None = None
        self._entry, self._content = 0, b""
        self._checked = 0.0

    def store(self) -> Store:
        with self._lock, own_errors():
            now = time.monotonic()
            if not self._store or now - self._checked >= self._max_age:
                if not (self._store and self._is_current(self._store)):
                    self._store = self._open()
                self._checked = now
            return self._store

    def forget(self) -> None:
        with self._lock:
            self._store = None

    def _open(self) -> Store:
        store, self._content = Store(self.uri), b""
        if store.latest:
            self._entry = Table(store.location, VERSIONS).version
            self._content = store.location.read(_log_entry(self._entry)) or b""
            store.refresh()  # What is read from here on is at least as new as that entry.
        return store

    def _is_current(self, store: Store) -> bool:
        """The entry itself is compared too, since `gc` trims the log and a store may be rebuilt."""
        read = store.location.read
        following, last = read(_log_entry(self._entry + 1)), read(_log_entry(self._entry))
        return following is None and last == self._content


class Follower:
    """One version, or with no number whichever is the latest."""

    def __init__(self, head: Head, number: int | None) -> None:
        self.head, self._number = head, number
        self._lock = threading.Lock()
        self._store: Store | None = None
        self._opened: Opened | None = None

    def opened(self) -> Opened:
        with self._lock, own_errors():
            store = self.head.store()
            if not self._opened or (
                store is not self._store and not self._opened.holds_for(store, self._number)
            ):
                self._opened = None  # Its memory is free before the next one needs as much.
                self._opened = Opened(store, self._number)
            self._store = store
            return self._opened

    def forget(self) -> None:
        with self._lock:
            self._opened = None


def _identity(store: Store, number: int | None) -> object:
    version = store.snapshot(number).version
    return version.number, version.published_at, version.digest, version.recipe.embedder


def _log_entry(number: int) -> str:
    return f"{VERSIONS.name}/_delta_log/{number:020}.json"
