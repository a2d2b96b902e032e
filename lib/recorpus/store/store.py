"""Reading a store. Readers take no lease: they see only what a version pins."""

import dataclasses
import json
from collections.abc import Callable, Sequence
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc
from deltalake.exceptions import TableNotFoundError

from recorpus.errors import DamagedStore, RecorpusError, UsageError
from recorpus.recipe.compose import normal_uri
from recorpus.recipe.resolve import Recipe
from recorpus.sources.listing import STORE_MARKER
from recorpus.store import versions
from recorpus.store.location import locate
from recorpus.store.lookup import Lookup
from recorpus.store.parquet import DataFile
from recorpus.store.schemas import FORMAT, MANIFEST, RETRACTIONS, VERSIONS
from recorpus.store.spec import TableSpec
from recorpus.store.table import Table
from recorpus.store.versions import Version

REMEMBERED = "remembered.json"


class Store:
    def __init__(self, uri: str) -> None:
        self.location = locate(normal_uri(uri))
        marker = self.location.read(STORE_MARKER)
        self.exists = marker is not None
        if marker and (found := json.loads(marker)["format"]) > FORMAT:
            raise RecorpusError(
                f"The store {self.location.uri} has format {found}, and this recorpus reads up to "
                f"format {FORMAT}. Upgrade recorpus. The store was not touched."
            )

    @cached_property
    def version_rows(self) -> pa.Table:
        missed = None
        while self.exists:
            try:
                return Table(self.location, VERSIONS).read().sort_by("version")
            except TableNotFoundError:
                break  # The first run has not got as far as making it.
            except DamagedStore as error:  # `gc` may have replaced the file just now.
                if missed == (missed := error.file):
                    raise
        return VERSIONS.schema.empty_table()

    def versions(self) -> list[Version]:
        return versions.from_rows(self.version_rows)

    @cached_property
    def latest(self) -> Version | None:
        """With the recipe of the last run, if that differs in ways that change no output."""
        if not len(self.version_rows):
            return None
        (version,) = versions.from_rows(self.version_rows[-1:])
        remembered = json.loads(self.location.read(REMEMBERED) or b"{}")
        if remembered.get("version") != version.number:
            return version
        return dataclasses.replace(version, recipe=Recipe.from_json(remembered["recipe"]))

    @cached_property
    def retractions(self) -> pa.Table:
        """The latest version's list, which holds for every version."""
        if not (self.latest and self.latest.totals.get("retractions")):
            return RETRACTIONS.schema.empty_table()
        return self.snapshot().read(RETRACTIONS)

    def refresh(self) -> None:
        """Forget what was read, to see versions published since."""
        for name in ("version_rows", "latest", "retractions"):
            vars(self).pop(name, None)

    def snapshot(self, number: int | None = None) -> "Snapshot":
        """A published version, by default the latest."""
        if self.latest is None:
            raise RecorpusError(
                f"Nothing is published in {self.location.uri}. Build a corpus with "
                "`recorpus run SOURCE`, or name another store with --store."
            )
        if number in (None, self.latest.number):
            return Snapshot(self, self.latest)
        rows = self.version_rows
        if not (found := versions.from_rows(rows.filter(pc.equal(rows["version"], number)))):
            raise UsageError(
                f"The store has no version {number}. It keeps versions {rows['version'][0]} "
                f"to {self.latest.number}."
            )
        return Snapshot(self, found[0])


class Snapshot:
    """The tables as one version sees them.

    `gc` may move a version's rows to other files while they are being read. The rows stay the
    same, so a read that misses a file starts again from the version's new pins.
    """

    def __init__(self, store: Store, version: Version) -> None:
        self.store, self.version = store, version
        self._lookups: dict[str, Lookup] = {}
        self._tables: dict[str, pa.Table] = {}

    @property
    def manifest(self) -> pa.Table:
        """Ordered by source and path."""
        return self.read(MANIFEST)

    def table(self, spec: TableSpec) -> Table:
        return Table(self.store.location, spec, self.version.pins[spec.name])

    def files(self, spec: TableSpec) -> list[DataFile]:
        fingerprint = self.version.fingerprints.get(spec.name)
        return self.table(spec).files(fingerprint) if fingerprint or not spec.staged else []

    def read(self, spec: TableSpec) -> pa.Table:
        """All of one of the version's own tables."""
        if spec.name not in self._tables:
            self._tables[spec.name] = self._following_gc(lambda: self.table(spec).read())
        return self._tables[spec.name]

    def fetch(
        self, spec: TableSpec, keys: pa.Array | pa.ChunkedArray, columns: Sequence[str]
    ) -> pa.Table:
        """The result for each key."""
        return self._following_gc(lambda: self.lookup(spec).fetch(keys, columns))

    def lookup(self, spec: TableSpec) -> Lookup:
        if spec.name not in self._lookups:
            self._lookups[spec.name] = Lookup(self.store.location, spec, self.files(spec))
        return self._lookups[spec.name]

    def _following_gc(self, read: Callable[[], pa.Table]) -> pa.Table:
        while True:
            try:
                return read()
            except DamagedStore:
                moved = Store(self.store.location.uri).snapshot(self.version.number).version
                if moved.pins == self.version.pins:
                    raise
                self.version = dataclasses.replace(self.version, pins=moved.pins)
                self._lookups.clear()
