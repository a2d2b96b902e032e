"""The files of a store, in a folder or under an S3 prefix. Names are relative, with slashes."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Protocol

from recorpus import s3
from recorpus.errors import UsageError
from recorpus.store.bucket import Bucket
from recorpus.store.folder import Folder


class Location(Protocol):
    @property
    def uri(self) -> str: ...

    def __hash__(self) -> int: ...

    def url(self, name: str) -> str:
        """The name as Delta wants it."""

    def delta_options(self) -> dict[str, str]: ...

    def local_folder(self) -> Path:
        """A folder that all processes of this host that use the store agree on."""

    def read(self, name: str) -> bytes | None: ...

    def open(self, name: str, size: int) -> IO[bytes]:
        """For reading parts of a file."""

    def write(self, name: str, data: bytes | memoryview) -> None:
        """Readers see all of it or nothing."""

    def swap(self, name: str, expected: bytes | None, data: bytes) -> bool:
        """Write, if the file still holds `expected` (or is absent, for None)."""

    def walk(self, folder: str = "") -> Iterator[tuple[str, int]]:
        """The name and size of every file below a folder (empty, or ending in a slash)."""

    def delete(self, names: Iterable[str]) -> None: ...

    def honours_conditions(self) -> bool:
        """Try it: whether a write that should lose to another really does."""

    def erase_history(self) -> int:
        """Delete what the storage itself keeps of deleted and replaced files, and count it."""


def locate(uri: str) -> Location:
    if not uri.startswith(s3.SCHEME):
        return Folder(uri)
    # Spark engines take a store's address for a URL or a glob.
    if not re.fullmatch(r"[\w./=-]+", uri.removeprefix(s3.SCHEME), re.ASCII):
        raise UsageError(
            f"A store on S3 may have only letters, digits and / . _ = - in its name: {uri}"
        )
    return Bucket(uri)
