"""What a version changed, and the work that took beside a rebuild's."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow.compute as pc

from recorpus.history.diff import changed_settings
from recorpus.plan.changes import between
from recorpus.plan.retractions import uncovered
from recorpus.store.derived import HEADERS, REPEATS
from recorpus.store.schemas import MANIFEST
from recorpus.store.store import Snapshot, Store

_DOCUMENTS_LISTED = 50


@dataclass(frozen=True)
class Change:
    status: str
    reason: str
    count: int
    documents: list[dict[str, Any]]
    """The first few."""


@dataclass(frozen=True)
class Changes:
    settings: dict[str, list[object]]
    groups: list[Change]


@dataclass(frozen=True)
class Saving:
    name: str
    done: int
    rebuild: int

    @property
    def share(self) -> float:
        return max(1 - self.done / self.rebuild, 0) if self.rebuild else 0


def changes(store: Store, snapshot: Snapshot) -> Changes | None:
    """Unknown once `gc` has dropped the version before. Failures are left to `problems`."""
    version, before, earlier = snapshot.version, MANIFEST.schema.empty_table(), snapshot.version
    if version.number > 1:
        if version.number - 1 not in store.version_rows["version"].to_pylist():
            return None
        previous = store.snapshot(version.number - 1)
        before = uncovered(previous.manifest, store.retractions)
        earlier = previous.version
    items = between(before, snapshot.manifest, earlier.fingerprints, version.fingerprints)
    items = items.filter(~pc.field("status").isin(["unchanged", "error"]))
    groups = []
    for kind in items.group_by(["status", "reason"], use_threads=False).aggregate([]).to_pylist():
        rows = items.filter(
            (pc.field("status") == kind["status"]) & (pc.field("reason") == kind["reason"])
        )
        groups.append(
            Change(**kind, count=len(rows), documents=rows[:_DOCUMENTS_LISTED].to_pylist())
        )
    groups.sort(key=lambda group: (-group.count, group.status, group.reason))
    return Changes(dict(_single_keys(changed_settings(earlier, version))), groups)


def savings(snapshot: Snapshot) -> list[Saving]:
    """A rebuild reads every file, but it too gives a model each distinct text only once."""
    version, manifest, repeats = snapshot.version, snapshot.manifest, snapshot.read(REPEATS)
    work, recipe = version.audit["work"], version.recipe
    files = sum(pc.count(manifest[name]).as_py() for name in ("content_hash", "sidecar_hash"))
    texts = version.totals["chunks"] - (pc.sum(repeats["chunks"]).as_py() or 0) + len(repeats)
    found = [Saving("Files read", work["files_read"], files)]
    if recipe.embedder:
        inputs = texts
        if recipe.header_tokens:
            inputs = len(snapshot.read(HEADERS)["input_hash"].unique())
        found.append(Saving("Chunks embedded", work["chunks_embedded"], inputs))
    if "extract" in recipe.models:
        found.append(Saving("Chunks searched for entities", work["chunks_extracted"], texts))
    return found


def _single_keys(settings: dict[str, list[object]]) -> Iterator[tuple[str, list[object]]]:
    """A source or a sink is a table of keys, of which only some may differ."""
    for name, values in settings.items():
        if any(isinstance(value, dict) for value in values):
            old, new = (value if isinstance(value, dict) else {} for value in values)
            inner = {f"{name}.{key}": [old.get(key), new.get(key)] for key in sorted(old | new)}
            yield from _single_keys(inner)
        elif values[0] != values[1]:
            yield name, values
