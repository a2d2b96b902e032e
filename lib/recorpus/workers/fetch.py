"""Reads and hashes a batch of files."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import pyarrow as pa

from recorpus.errors import Unreadable
from recorpus.hashing import content_hash
from recorpus.plan.columns import Rows
from recorpus.recipe.resolve import Recipe
from recorpus.sources import open_source

HASHES = pa.schema(
    [("content_hash", pa.string()), ("stamp", pa.binary()), ("unreadable", pa.string())]
)
Fetched = tuple[dict[str, Any], bytes | None]
"""A row of `HASHES`, and the bytes unless they were unreadable."""


class File(NamedTuple):
    source: str
    path: str
    format: str
    retracted: bool


def files_at(files: pa.Table, rows: Rows) -> list[File]:
    return [File(**row) for row in files.select(File._fields).take(rows).to_pylist()]


def hash_files(recipe: Recipe, files: Sequence[File]) -> pa.Table:
    return pa.Table.from_pylist([row for row, _ in fetch(recipe, files)], HASHES)


def fetch(recipe: Recipe, files: Sequence[File]) -> Iterator[Fetched]:
    sources = {name: open_source(source.uri) for name, source in recipe.settings.sources.items()}

    def read(file: File) -> Fetched:
        try:
            data, stamp = sources[file.source].read(file.path)
        except Unreadable as error:
            return {"unreadable": str(error)}, None
        return {"content_hash": content_hash(data), "stamp": stamp}, data

    readers = max((sources[file.source].readers for file in files), default=1)
    return map(read, files) if readers == 1 else _ahead(read, files, readers)


def _ahead(
    read: Callable[[File], Fetched], files: Sequence[File], readers: int
) -> Iterator[Fetched]:
    with ThreadPoolExecutor(readers) as pool:
        pending: deque[Future[Fetched]] = deque()
        for file in files:
            pending.append(pool.submit(read, file))
            if len(pending) > readers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
