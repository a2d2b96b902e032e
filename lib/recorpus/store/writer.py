"""Writing a store: the lease, commits, and the one commit that publishes."""

import json
import uuid
from collections.abc import Sequence
from contextlib import suppress
from types import TracebackType
from typing import Self

import pyarrow as pa

from recorpus import cancel
from recorpus.errors import RecorpusError, UsageError
from recorpus.recipe.resolve import Recipe
from recorpus.sources.listing import STORE_MARKER
from recorpus.store import parquet, versions
from recorpus.store.lease import Lease
from recorpus.store.lookup import Lookup
from recorpus.store.parquet import DataFile
from recorpus.store.schemas import FORMAT, TABLES, VERSIONS
from recorpus.store.spec import TableSpec
from recorpus.store.store import REMEMBERED, Store
from recorpus.store.table import CommitLost, Table
from recorpus.store.versions import Version

SCRATCH = "scratch/"


class Writer:
    """Holds the store while it is entered. Threads may use it for different tables at once."""

    def __init__(self, store: Store) -> None:
        self.store, self.location = store, store.location
        self.lease = Lease(self.location)
        self.scratch = f"{SCRATCH}{self.lease.token}/"
        self._written: list[int] = []
        self._heads: dict[str, Table] = {}

    def __enter__(self) -> Self:
        if not self.store.exists:
            self._mark()
        with cancel.uninterrupted():
            if self.lease.acquire():
                try:
                    self._take_over()
                except BaseException:
                    self.lease.release(clean=False)
                    raise
        self.store.refresh()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with cancel.uninterrupted():
            cleared = False
            # What was published stands, so this is no failure: the next holder clears up instead.
            with suppress(RecorpusError, OSError):
                self._clear(self.scratch)
                cleared = True
            self.lease.release(clean=cleared)

    @property
    def bytes_written(self) -> int:
        return sum(self._written)

    def open_all(self) -> list[Table]:
        """Every head at once, which hides the latency of S3."""
        return parquet.each(self._opened, list(TABLES.values()), at_once=len(TABLES))

    def head(self, spec: TableSpec) -> Table:
        """A table with all that was committed to it, published or not."""
        if spec.name not in self._heads:
            self._heads[spec.name] = Table.create(self.location, spec)
        return self._heads[spec.name]

    def lookup(self, spec: TableSpec, fingerprint: str | None = None) -> Lookup:
        return Lookup(self.location, spec, self.head(spec).files(fingerprint))

    def commit(
        self, spec: TableSpec, add: Sequence[DataFile] = (), remove: Sequence[DataFile] = ()
    ) -> None:
        # The head is read before the lease is checked, so a takeover after the check comes after
        # that read too, and either takes this log entry or finds it written.
        head = self.head(spec)
        self.lease.check()
        try:
            head.commit(add, remove)
        except CommitLost:
            self.lease.check()
            raise
        self._written.append(sum(file.size for file in add))

    def replace(self, spec: TableSpec, files: Sequence[DataFile]) -> None:
        if files or self.head(spec).files():
            self.commit(spec, files, self.head(spec).files())

    def replace_rows(self, spec: TableSpec, rows: pa.Table) -> None:
        self.replace(spec, [parquet.write_rows(self.location, spec, rows)] if len(rows) else [])

    def scratch_name(self, suffix: str = ".parquet") -> str:
        """A new name for something that is deleted when this writer leaves."""
        return f"{self.scratch}{uuid.uuid4().hex}{suffix}"

    def put(self, name: str, data: bytes) -> None:
        """Write a small file that belongs to no version."""
        self.lease.check()
        self.location.write(name, data)

    def pins(self) -> dict[str, int]:
        return {head.spec.name: head.version for head in self.open_all() if head.spec != VERSIONS}

    def publish(self, version: Version) -> None:
        self.set_versions(pa.concat_tables([self.store.version_rows, versions.to_rows([version])]))

    def set_versions(self, rows: pa.Table) -> None:
        """The table is small and is written whole, so that a reader opens one file."""
        self.replace_rows(VERSIONS, rows)
        self.store.refresh()

    def remember(self, recipe: Recipe) -> None:
        """Keep settings that changed no output, and so made no version."""
        if (latest := self.store.latest) and recipe != latest.recipe:
            remembered = {"version": latest.number, "recipe": recipe.to_json()}
            self.put(REMEMBERED, json.dumps(remembered).encode())
            self.store.refresh()

    def _opened(self, spec: TableSpec) -> Table:
        head = self.head(spec)
        head.files()
        return head

    def _mark(self) -> None:
        foreign = any(not name.startswith(".") for name, _ in self.location.walk())
        if foreign and self.location.read(STORE_MARKER) is None:
            raise UsageError(
                f"{self.location.uri} holds other files and is not a store. Name an empty or new "
                "place with --store."
            )
        self.location.swap(STORE_MARKER, None, json.dumps({"format": FORMAT}).encode())
        self.store.exists = True

    def _take_over(self) -> None:
        """Use up the next log entry of every table, which the last holder may yet try to write.

        If it gets there first, that does as well: it checks the lease before any further commit.
        """
        parquet.each(self.commit, list(TABLES.values()))
        self._clear(SCRATCH)

    def _clear(self, folder: str) -> None:
        self.location.delete([name for name, _ in self.location.walk(folder)])
