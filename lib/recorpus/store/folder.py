"""A folder as the location of a store."""

import fcntl
import os
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from recorpus.errors import StoreBusy

_LOCK_TRIES = 1000


@dataclass(frozen=True)
class Folder:
    uri: str

    def url(self, name: str) -> str:
        return Path(self.uri, name).as_uri()

    def delta_options(self) -> dict[str, str]:
        return {}

    def local_folder(self) -> Path:
        return Path(self.uri)

    def read(self, name: str) -> bytes | None:
        try:
            return Path(self.uri, name).read_bytes()
        except FileNotFoundError:
            return None

    def open(self, name: str, size: int) -> IO[bytes]:
        return Path(self.uri, name).open("rb", buffering=0)

    def write(self, name: str, data: bytes | memoryview) -> None:
        path = Path(self.uri, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def swap(self, name: str, expected: bytes | None, data: bytes) -> bool:
        with self._locked():
            if self.read(name) != expected:
                return False
            self.write(name, data)
            return True

    def walk(self, folder: str = "") -> Iterator[tuple[str, int]]:
        for parent, _, names in os.walk(Path(self.uri, folder)):
            for path in (Path(parent, name) for name in names):
                with suppress(FileNotFoundError):
                    yield path.relative_to(self.uri).as_posix(), path.stat().st_size

    def delete(self, names: Iterable[str]) -> None:
        parents: set[Path] = set()
        for name in names:
            Path(self.uri, name).unlink(missing_ok=True)
            parents.update(Path(name).parents[:-1])
        for parent in sorted(parents, reverse=True):
            with suppress(OSError):  # Only an empty one goes.
                Path(self.uri, parent).rmdir()

    def honours_conditions(self) -> bool:
        nearest = next(path for path in (Path(self.uri), *Path(self.uri).parents) if path.exists())
        with (
            tempfile.NamedTemporaryFile(dir=nearest, prefix=".") as first,
            open(first.name) as second,
        ):
            fcntl.flock(first, fcntl.LOCK_EX)
            try:
                fcntl.flock(second, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def erase_history(self) -> int:
        return 0

    @contextmanager
    def _locked(self) -> Iterator[None]:
        os.makedirs(self.uri, exist_ok=True)
        with Path(self.uri, ".lock").open("ab") as file:
            for _ in range(_LOCK_TRIES):  # Not for ever: its holder may have been suspended.
                with suppress(BlockingIOError):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                time.sleep(0.01)
            else:
                raise StoreBusy("Another process is stalled while it holds the store's lock.")
            yield
