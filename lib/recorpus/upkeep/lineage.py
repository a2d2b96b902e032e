"""Follows documents through edits and renames across the retained versions."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from recorpus.plan import changes, columns
from recorpus.store.schemas import MANIFEST
from recorpus.store.store import Snapshot, Store


@dataclass(eq=False)
class Lineage:
    names: list[str] = field(default_factory=list)
    """Each is `source/path`, the latest last."""
    contents: set[str] = field(default_factory=set)
    events: list[dict[str, object]] = field(default_factory=list)


def manifests(store: Store) -> Iterator[tuple[int, pa.Table]]:
    """One at a time, oldest first."""
    for version in store.versions():
        yield version.number, Snapshot(store, version).manifest


def known_names(store: Store) -> set[str]:
    names = set(columns.names(store.retractions).to_pylist())
    for _, manifest in manifests(store):
        names.update(columns.names(manifest).to_pylist())
    return names


def trace(store: Store, names: Collection[str]) -> dict[str, list[Lineage]]:
    """For each name, the documents that last bore it or, failing that, ever did.

    A file that is renamed and edited between two runs counts as a new document.
    """
    living: dict[str, Lineage] = {}
    everyone: list[Lineage] = []
    for change in _concerning(_moves(store), names).to_pylist():
        name = f"{change['source']}/{change['path']}"
        if change["status"] == "renamed":
            living[name] = living.pop(f"{change['previous_source']}/{change['previous_path']}")
        elif name not in living:
            everyone.append(living.setdefault(name, Lineage()))
        lineage = living.pop(name) if change["status"] == "deleted" else living[name]
        if lineage.names[-1:] != [name]:
            lineage.names.append(name)
        lineage.contents.update(filter(None, [change["content_hash"]]))
        lineage.events.append(
            {key: change[key] for key in ("version", "source", "path", "status", "content_hash")}
        )
    return _by_name(everyone, names)


def _moves(store: Store) -> pa.Table:
    """What each version changed, oldest first."""
    previous, found = MANIFEST.schema.empty_table(), []
    for number, manifest in manifests(store):
        moved = changes.between(previous, manifest, {}, {})
        moved = moved.filter(pc.not_equal(moved["status"], "unchanged"))
        found.append(columns.put(moved, version=pa.repeat(number, len(moved))))
        previous = manifest
    return pa.concat_tables(found)


def _concerning(moves: pa.Table, names: Collection[str]) -> pa.Table:
    """The moves of some names, and of all that a chain of renames joins to them."""
    renames = moves.filter(pc.equal(moves["status"], "renamed"))
    origins = pa.table({"source": renames["previous_source"], "path": renames["previous_path"]})
    joined: set[str] = set()
    added = set(names)
    while added:
        joined |= added
        touching = columns.named(renames, added) | columns.named(origins, added)
        ends = (columns.names(end.filter(touching)).to_pylist() for end in (renames, origins))
        added = set().union(*ends) - joined
    return moves.filter(columns.named(moves, joined))


def _by_name(everyone: Sequence[Lineage], names: Collection[str]) -> dict[str, list[Lineage]]:
    last: dict[str, list[Lineage]] = defaultdict(list)
    ever: dict[str, list[Lineage]] = defaultdict(list)
    for lineage in everyone:
        last[lineage.names[-1]].append(lineage)
        for name in set(lineage.names):
            ever[name].append(lineage)
    return {name: last[name] or ever[name] for name in names}
