"""An S3 prefix as the location of a store."""

import io
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from recorpus import s3

_DELETED_AT_ONCE = 1000
_READ_WHOLE_BYTES = 2**20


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
        if size <= _READ_WHOLE_BYTES:
            if (data := self.read(name)) is None:
                raise FileNotFoundError(name)
            return io.BytesIO(data)
        file: IO[bytes] = s3.client().open(
            "/".join(self.address(name)), size=size, cache_type="none"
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
