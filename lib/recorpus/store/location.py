"""The files of a store, in a folder or under an S3 prefix. Names are relative, with slashes."""

import fcntl
import os
import re
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol

from recorpus import s3
from recorpus.errors import StoreBusy, UsageError

_DELETED_AT_ONCE = 1000
_READ_WHOLE_BYTES = 2**20
_LOCK_TRIES = 1000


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


@dataclass(frozen=True)
class Bucket:
    uri: str

    def url(self, name: str) -> str:
        return f"{self.uri}/{name}"

    def address(self, name: str) -> tuple[str, str]:
        bucket, prefix = s3.split(self.uri)
        return bucket, prefix + name

    def delta_options(self) -> dict[str, str]:
        options = {"aws_conditional_put": "etag"}
        if endpoint := s3.endpoint():
            options |= {"aws_endpoint_url": endpoint, "aws_allow_http": "true"}
        return options

    def local_folder(self) -> Path:
        return Path(tempfile.gettempdir())

    def read(self, name: str) -> bytes | None:
        return self._get(name)[0]

    def open(self, name: str, size: int) -> IO[bytes]:
        cache = "all" if size <= _READ_WHOLE_BYTES else "none"
        file: IO[bytes] = s3.client().open(
            "/".join(self.address(name)), size=size, cache_type=cache
        )
        return file

    def write(self, name: str, data: bytes | memoryview) -> None:
        with self._explained():
            s3.client().pipe_file("/".join(self.address(name)), bytes(data))

    def swap(self, name: str, expected: bytes | None, data: bytes) -> bool:
        found, etag = self._get(name)
        if found != expected:
            return False
        condition = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
        with self._explained():
            try:
                self._call("put_object", name, Body=data, **condition)
            except OSError:
                # Someone else wrote first, or this write landed and its reply was lost.
                if (found := self.read(name)) == expected:
                    raise
                return found == data
        return True

    def walk(self, folder: str = "") -> Iterator[tuple[str, int]]:
        bucket, root = self.address("")
        with self._explained():
            for page in s3.pages(bucket, root + folder):
                for found in page.get("Contents", ()):
                    if not found["Key"].endswith("/"):
                        yield found["Key"][len(root) :], found["Size"]

    def delete(self, names: Iterable[str]) -> None:
        self._delete([{"Key": self.address(name)[1]} for name in names])

    def honours_conditions(self) -> bool:
        name = f".probe-{uuid.uuid4().hex}"
        self.write(name, b"first")
        for condition in ({"IfNoneMatch": "*"}, {"IfMatch": '"0123456789abcdef"'}):
            with suppress(*s3.failures()):
                self._call("put_object", name, Body=b"second", **condition)
        refused = self.read(name) == b"first"
        self.delete([name])
        return refused

    def erase_history(self) -> int:
        bucket, prefix = self.address("")
        with self._explained():
            old = [
                found
                for page in s3.pages(bucket, prefix, "list_object_versions")
                for found in (
                    *(version for version in page.get("Versions", ()) if not version["IsLatest"]),
                    *page.get("DeleteMarkers", ()),
                )
            ]
            # Markers go last, or a deleted object would be current again in between.
            for markers in (False, True):
                batch = [found for found in old if ("ETag" not in found) == markers]
                self._delete([{"Key": o["Key"], "VersionId": o["VersionId"]} for o in batch])
            for page in s3.pages(bucket, prefix, "list_multipart_uploads"):
                for upload in page.get("Uploads", ()):
                    self._call(
                        "abort_multipart_upload",
                        upload["Key"][len(prefix) :],
                        UploadId=upload["UploadId"],
                    )
        return len(old)

    def _delete(self, objects: list[dict[str, str]]) -> None:
        with self._explained():
            for first in range(0, len(objects), _DELETED_AT_ONCE):
                batch = {"Objects": objects[first : first + _DELETED_AT_ONCE], "Quiet": True}
                reply = s3.client().call_s3(
                    "delete_objects", Bucket=self.address("")[0], Delete=batch
                )
                if refused := reply.get("Errors"):
                    raise PermissionError(f"{refused[0]['Key']}: {refused[0]['Message']}")

    def _get(self, name: str) -> tuple[bytes, str] | tuple[None, None]:
        with self._explained():
            try:
                return s3.get(*self.address(name))
            except FileNotFoundError as error:
                if "NoSuchBucket" in str(error.__cause__):
                    raise
                return None, None

    def _call(self, method: str, name: str, **arguments: object) -> Any:
        bucket, key = self.address(name)
        return s3.client().call_s3(method, Bucket=bucket, Key=key, **arguments)

    def _explained(self) -> Any:
        return s3.explained(f"the store {self.uri}")
