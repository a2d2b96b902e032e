"""A row of the `versions` table. Adding one is the only thing that publishes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self

import pyarrow as pa

from recorpus.recipe.resolve import Recipe
from recorpus.store.derived import DERIVED
from recorpus.store.schemas import VERSIONS

_JSON_COLUMNS = ("fingerprints", "pins", "totals", "audit")


@dataclass(frozen=True)
class Version:
    number: int
    published_at: datetime
    digest: str
    recipe: Recipe
    fingerprints: dict[str, str]
    """Which partition of each staged table it uses."""
    pins: dict[str, int]
    """The Delta version of each table. One that it has no rows in may be left out."""
    totals: dict[str, int]
    audit: dict[str, Any]
    """What the command that published it did."""
    held: bool = False
    """Whether runs are refused, as they are after a rollback."""

    def without_derived(self) -> Self:
        """With no corpus-level tables, which are then made again whenever it is read."""
        derived = {spec.name for spec in DERIVED}
        return replace(
            self, pins={name: pin for name, pin in self.pins.items() if name not in derived}
        )


def to_rows(versions: Sequence[Version]) -> pa.Table:
    rows = [
        {
            "version": version.number,
            "published_at": version.published_at,
            "digest": version.digest,
            "held": version.held,
            "recipe": json.dumps(version.recipe.to_json()),
        }
        | {name: json.dumps(getattr(version, name)) for name in _JSON_COLUMNS}
        for version in versions
    ]
    return pa.Table.from_pylist(rows, VERSIONS.schema)


def from_rows(rows: pa.Table) -> list[Version]:
    return [
        Version(
            number=row["version"],
            published_at=row["published_at"],
            digest=row["digest"],
            held=row["held"],
            recipe=Recipe.from_json(json.loads(row["recipe"])),
            **{name: json.loads(row[name]) for name in _JSON_COLUMNS},
        )
        for row in rows.to_pylist()
    ]
