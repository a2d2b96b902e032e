"""Listing and reading the places that documents come from."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

import pyarrow as pa

from recorpus import s3
from recorpus.sources.bucket import BucketSource
from recorpus.sources.folder import FolderSource
from recorpus.sources.listing import Entry, Listing, to_table
from recorpus.sources.rules import Rules


class Source(Protocol):
    readers: int
    """How many files are worth reading at once."""

    def scan(self, rules: Rules) -> Iterable[Entry]: ...

    def read(self, path: str) -> tuple[bytes, bytes]:
        """A file's bytes and the stamp that goes with them, or `Unreadable`."""

    def delete(self, path: str) -> None:
        """Only a purge does this, and only when asked to."""


class SourceSettings(Protocol):
    @property
    def uri(self) -> str: ...
    @property
    def include(self) -> Sequence[str]: ...
    @property
    def exclude(self) -> Sequence[str]: ...


def open_source(uri: str) -> Source:
    return BucketSource(uri) if uri.startswith(s3.SCHEME) else FolderSource(uri)


def scan(sources: Mapping[str, SourceSettings]) -> Listing:
    """Every source's files, ordered by source and path."""
    tables = [
        to_table(name, open_source(source.uri).scan(Rules(source.include, source.exclude)))
        for name, source in sorted(sources.items())
    ]
    return pa.concat_tables(tables).combine_chunks()
