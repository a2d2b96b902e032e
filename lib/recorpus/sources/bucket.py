"""An `s3://` prefix as a source."""

import functools
from concurrent.futures import ThreadPoolExecutor

from recorpus import s3
from recorpus.errors import RecorpusError, Unreadable
from recorpus.sources.listing import STORE_MARKER, Entry, path_bytes, path_text
from recorpus.sources.rules import IGNORE_FILE, Rules

_Object = tuple[str, int, str]
_LEVELS_FANNED_OUT = 2


class BucketSource:
    readers = 16

    def __init__(self, uri: str) -> None:
        self._uri = uri
        self._bucket, self._prefix = s3.split(uri)

    def scan(self, rules: Rules) -> list[Entry]:
        with s3.explained(f"the source {self._uri}"):
            keys = self._list()
        if not keys:
            self._refuse_object()
        objects = {
            path_text(key[len(self._prefix) :].encode()): (size, etag)
            for key, size, etag in keys
            if not key.endswith("/")
        }

        @functools.cache
        def entered(folder: str) -> bool:
            if folder and not (entered(_folder_of(folder[:-1])) and rules.enters(folder)):
                return False
            if folder + IGNORE_FILE in objects:
                try:
                    rules.add_ignore_file(folder, self.read(folder + IGNORE_FILE)[0])
                except Unreadable as error:
                    raise RecorpusError(f"Cannot list {self._uri}/{folder}: {error}.") from None
            return folder + STORE_MARKER not in objects

        return [
            (path, size, _stamp(size, etag), None, None)
            for path, (size, etag) in objects.items()
            if entered(folder := _folder_of(path))
            and path != folder + IGNORE_FILE
            and rules.admits(path)
        ]

    def read(self, path: str) -> tuple[bytes, bytes]:
        try:
            data, etag = s3.get(self._bucket, self._prefix + path_bytes(path).decode())
        except s3.failures() as error:
            raise Unreadable(f"cannot read the object: {error}") from None
        return data, _stamp(len(data), etag)

    def delete(self, path: str) -> None:
        key = self._prefix + path_bytes(path).decode()
        with s3.explained(f"the source {self._uri}"):
            s3.client().call_s3("delete_object", Bucket=self._bucket, Key=key)

    def _list(self) -> list[_Object]:
        """Pages come one after another, so a large prefix is listed by its folders at once."""
        objects: list[_Object] = []
        prefixes = [self._prefix]
        with ThreadPoolExecutor(s3.CONNECTIONS) as pool:
            for level in range(_LEVELS_FANNED_OUT + 1):
                divide = level < _LEVELS_FANNED_OUT and len(prefixes) < s3.CONNECTIONS
                parts = list(pool.map(functools.partial(self._list_one, divide=divide), prefixes))
                objects += [found for part, _ in parts for found in part]
                prefixes = [prefix for _, below in parts for prefix in below]
        return objects

    def _list_one(self, prefix: str, divide: bool) -> tuple[list[_Object], list[str]]:
        objects: list[_Object] = []
        below: list[str] = []
        for page in s3.pages(
            self._bucket, prefix, "list_objects_v2", **({"Delimiter": "/"} if divide else {})
        ):
            objects += [(o["Key"], o["Size"], o["ETag"]) for o in page.get("Contents", ())]
            below += [folder["Prefix"] for folder in page.get("CommonPrefixes", ())]
            if divide and page["IsTruncated"] and len(below) > len(objects):
                # A request for each of very many folders would cost more than paging through all.
                return self._list_one(prefix, divide=False)
        return objects, below

    def _refuse_object(self) -> None:
        if self._prefix and s3.client().isfile(f"{self._bucket}/{self._prefix[:-1]}"):
            raise RecorpusError(f"The source {self._uri} is one object. Name its prefix instead.")


def _folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def _stamp(size: int, etag: str) -> bytes:
    return f"{size} {etag}".encode()
