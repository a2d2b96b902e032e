"""Lets one process at a time write a store, and needs no clean-up when that process dies.

The lease decides who goes ahead. It does not keep the data safe, since a holder may stall past any
check: that is done by `Writer`, whose takeover uses up the log entry a stalled holder would write.
"""

import fcntl
import json
import os
import socket
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from recorpus.errors import RecorpusError, StoreBusy
from recorpus.store.location import Location

NAME = "lease.json"
SECONDS = 90.0
_RENEWALS = 6
_FREE = b"{}"


class Lease:
    def __init__(self, location: Location) -> None:
        self._location = location
        self.token = uuid.uuid4().hex
        self._lock = threading.Lock()
        self._released = threading.Event()

    def acquire(self) -> bool:
        """Take the lease, and say whether an earlier holder may still try to write."""
        found = self._location.read(NAME)
        holder = json.loads(found or _FREE)
        if holder and self._is_alive(holder):
            raise StoreBusy(
                f"Another run holds the store (process {holder['pid']} on {holder['host']}). "
                f"If it has died, its lease ends within {SECONDS:.0f} seconds."
            )
        # The kernel drops this lock when the process dies, which a run on this host sees at once.
        self._pulse(self.token).parent.mkdir(parents=True, exist_ok=True)
        self._pulse_file = self._pulse(self.token).open("wb")
        fcntl.flock(self._pulse_file, fcntl.LOCK_EX)
        try:
            taken = self._location.swap(NAME, found, self._claim(SECONDS))
        except BaseException:
            self._pulse_file.close()  # The write may have landed, so the pulse must show as dead.
            raise
        if not taken:
            self._drop_pulse()
            raise StoreBusy("Another run took the store just now.")
        if holder:
            with suppress(OSError):
                self._pulse(holder["token"]).unlink()
        threading.Thread(target=self._renew, daemon=True).start()
        return bool(holder)

    def check(self) -> None:
        if not self._ours():
            raise StoreBusy("This run stalled, and another took the store. It published nothing.")

    def release(self, *, clean: bool = True) -> None:
        """`clean` is false if a takeover is unfinished, so that the next holder does it."""
        self._released.set()
        # If this fails the pulse stays, unlocked, which is how a killed run leaves it.
        with self._lock, self._pulse_file, suppress(RecorpusError, OSError):
            self._replace(_FREE if clean else self._claim(0))
            self._drop_pulse()

    def _renew(self) -> None:
        while not self._released.wait(SECONDS / _RENEWALS):
            with self._lock, suppress(RecorpusError, OSError):
                if not self._released.is_set():
                    self._replace(self._claim(SECONDS))

    def _ours(self) -> bytes | None:
        found = self._location.read(NAME)
        return found if json.loads(found or _FREE).get("token") == self.token else None

    def _replace(self, data: bytes) -> None:
        if found := self._ours():
            self._location.swap(NAME, found, data)

    def _claim(self, seconds: float) -> bytes:
        holder = {"token": self.token, "host": socket.gethostname(), "pid": os.getpid()}
        return json.dumps(holder | {"expires": time.time() + seconds}).encode()

    def _is_alive(self, holder: dict[str, Any]) -> bool:
        if time.time() > holder["expires"]:
            return False
        try:
            with self._pulse(holder["token"]).open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError:  # Locked, or on another host.
            return True
        return False

    def _pulse(self, token: str) -> Path:
        return self._location.local_folder() / f".recorpus-{token}.pulse"

    def _drop_pulse(self) -> None:
        self._pulse(self.token).unlink(missing_ok=True)
        self._pulse_file.close()
