"""Reading a store. Readers take no lease: they see only what a version pins."""

import dataclasses
import json
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc
from deltalake.exceptions import TableNotFoundError

from recorpus.errors import RecorpusError, UsageError
from recorpus.recipe.compose import normal_uri
from recorpus.recipe.resolve import Recipe
from recorpus.sources.listing import STORE_MARKER
from recorpus.store import versions
from recorpus.store.location import locate
from recorpus.store.lookup import Lookup
from recorpus.store.schemas import FORMAT, MANIFEST, VERSIONS, TableSpec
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
        try:
            if self.exists:
                return Table(self.location, VERSIONS).read().sort_by("version")
        except TableNotFoundError:
            pass  # The first run has not got as far as making it.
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

    def refresh(self) -> None:
        """Forget what was read, to see versions published since."""
        for name in ("version_rows", "latest"):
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
    """The tables as one version sees them."""

    def __init__(self, store: Store, version: Version) -> None:
        self.store, self.version = store, version
        self._lookups: dict[str, Lookup] = {}

    def table(self, spec: TableSpec) -> Table:
        return Table(self.store.location, spec, self.version.pins[spec.name])

    def lookup(self, spec: TableSpec) -> Lookup:
        if spec.name not in self._lookups:
            files = self.table(spec).files(self.version.fingerprints.get(spec.name))
            self._lookups[spec.name] = Lookup(self.store.location, spec, files)
        return self._lookups[spec.name]

    @cached_property
    def manifest(self) -> pa.Table:
        """Ordered by source and path."""
        return self.table(MANIFEST).read()
