"""Rollback and retraction: a new version made from a retained one, with no file read."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import pyarrow as pa

from recorpus.deliver.sinks.delivery import deliver
from recorpus.errors import Unreadable
from recorpus.hashing import content_hash
from recorpus.machines import Machines
from recorpus.plan import changes, columns, retractions
from recorpus.progress import Progress
from recorpus.publish import Draft, publish
from recorpus.sources import open_source
from recorpus.store.schemas import RETRACTIONS
from recorpus.store.store import Snapshot, Store
from recorpus.store.versions import Version
from recorpus.store.writer import Writer
from recorpus.upkeep import lineage, names


def rollback(store: Store, number: int, machines: Machines, progress: Progress) -> Version:
    store.snapshot(number)  # Refused before the store is held, or made.
    with Writer(store) as writer, machines.working():
        audit = {"command": "rollback", "to": number}
        version = republish(
            writer, machines, progress, store.snapshot(number), store.retractions, audit, held=True
        )
        deliver(writer, progress)
        return version


def retract(
    store: Store, paths: Sequence[str], machines: Machines, progress: Progress
) -> tuple[Version, list[str]]:
    """The latest version, and the documents that the paths name."""
    store.snapshot()
    with Writer(store) as writer, machines.working():
        documents, listed = with_documents(store, paths, purged=False)
        latest = store.snapshot()
        version, audit = latest.version, {"command": "retract"}
        if not listed.equals(store.retractions):
            version = republish(
                writer, machines, progress, latest, listed, audit, held=version.held
            )
        deliver(writer, progress)
        return version, documents


def retracted_names(store: Store, paths: Sequence[str]) -> list[str]:
    sources = store.snapshot().version.recipe.settings.sources
    return names.resolve(
        paths, set(columns.names(store.retractions).to_pylist()), sources, "retracted"
    )


def with_documents(
    store: Store, paths: Sequence[str], *, purged: bool
) -> tuple[list[str], pa.Table]:
    """The documents that the paths name, and the retraction list with every edition of each."""
    sources = store.snapshot().version.recipe.settings.sources
    documents = names.resolve(
        paths, lineage.known_names(store), sources, "a document of this store"
    )
    rows = []
    for name, lineages in lineage.trace(store, documents).items():
        # One that has since been renamed is retracted under the name that it has now.
        for current in {each.names[-1] for each in lineages} or {name}:
            source, _, path = current.partition("/")
            contents: set[str | None] = {None, *(c for each in lineages for c in each.contents)}
            if source in sources:
                with suppress(Unreadable):  # It may have been edited since the last run.
                    contents.add(content_hash(open_source(sources[source].uri).read(path)[0]))
            rows += [
                {"source": source, "path": path, "content_hash": c, "purged": purged}
                for c in contents
            ]
    current_names = sorted({f"{row['source']}/{row['path']}" for row in rows})
    return current_names, retractions.extended(
        store.retractions, pa.Table.from_pylist(rows, RETRACTIONS.schema)
    )


def republish(
    writer: Writer,
    machines: Machines,
    progress: Progress,
    base: Snapshot,
    retracted: pa.Table,
    audit: Mapping[str, object],
    *,
    held: bool,
) -> Version:
    manifest = retractions.uncovered(base.manifest, retracted)
    latest, version = writer.store.snapshot(), base.version
    counts = changes.count(
        changes.between(
            latest.manifest, manifest, latest.version.fingerprints, version.fingerprints
        )
    )
    # Sinks are where the corpus goes and no part of it, so they are not rolled back.
    recipe = version.recipe.with_sinks(latest.version.recipe.settings.sinks)
    draft = Draft(manifest, retracted, recipe, version.fingerprints, {**audit, **counts}, held=held)
    return publish(writer, machines, draft, progress)
