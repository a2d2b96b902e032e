"""The documents, chunks and entities that differ between two versions."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recorpus.deliver import feed
from recorpus.history.reading import opened
from recorpus.plan import changes, columns
from recorpus.store.derived import HEADERS
from recorpus.store.store import Snapshot, Store
from recorpus.store.versions import Version
from recorpus.view import chunks, documents
from recorpus.view.graph import changed_entities

_CHUNK = ["chunk_id", "source", "path", "ordinal"]


def diff(store: Store, first: int, second: int) -> dict[str, Any]:
    with opened(store, first) as old, opened(store, second) as new:
        found = changes.between(
            old.manifest, new.manifest, old.version.fingerprints, new.version.fingerprints
        )
        # A file that fails in both versions is no change.
        before = columns.aligned(old.manifest, found)
        stays_bad = columns.mask(pc.equal(before["error"], found["error"])) & columns.same(
            before["content_hash"], found["content_hash"]
        )
        items = found.filter(columns.mask(pc.not_equal(found["status"], "unchanged")) & ~stays_bad)
        origins = pa.table({"source": items["previous_source"], "path": items["previous_path"]})
        names = [*columns.names(items).to_pylist(), *columns.names(origins).drop_null().to_pylist()]
        had, has = _chunks(old, names), _chunks(new, names)
        return {
            "from": first,
            "to": second,
            **{
                name: number
                for name, number in changes.count(found).items()
                if name not in ("scanned", "skipped")
            },
            "settings": changed_settings(old.version, new.version),
            "documents": items.to_pylist(),
            "chunks": {"added": _absent(has, had), "removed": _absent(had, has)},
            "entities": changed_entities(old, new),
        }


def changed_chunks(store: Store, first: int | None, second: int | None) -> Iterator[pa.RecordBatch]:
    """The change feed from a version, or from nothing (None or 0), to another or the latest."""
    old, new = store.snapshot(first) if first else None, store.snapshot(second)

    def stream(new: Snapshot) -> Iterator[pa.RecordBatch]:
        with ExitStack() as stack:
            if new.version.recipe.header_tokens and HEADERS.name not in new.version.pins:
                new = stack.enter_context(opened(store, second))
            yield from feed.batches(old, new)

    return stream(new)  # A version that is not there is refused before the first batch.


def lost_to_purge(store: Store, number: int) -> int:
    """How many of the documents that a version was published with have been erased from it."""
    snapshot = store.snapshot(number)
    return snapshot.version.totals["documents"] - len(documents.live(snapshot))


def summary(version: Version) -> dict[str, Any]:
    return {
        "version": version.number,
        "published_at": version.published_at.isoformat(timespec="seconds"),
        "digest": version.digest,
        "held": version.held,
        "totals": version.totals,
        **version.audit,
    }


def record(store: Store, number: int) -> dict[str, Any]:
    """All that is known of one version. What it changed needs the version before it."""
    version = store.snapshot(number).version
    has_previous = number - 1 in store.version_rows["version"].to_pylist()
    return summary(version) | {
        "recipe": version.recipe.settings.model_dump(exclude_none=True),
        "changes": diff(store, number - 1, number) if has_previous else None,
    }


def _chunks(snapshot: Snapshot, names: list[str]) -> pa.Table:
    entries = documents.live(snapshot)
    found = documents.documents(snapshot, entries.filter(columns.named(entries, names)))
    return chunks.cited(found, chunks.thin(found)).select(_CHUNK)


def _absent(these: pa.Table, among: pa.Table) -> list[dict[str, Any]]:
    return list(these.filter(columns.rows_of(these["chunk_id"], among["chunk_id"]) < 0).to_pylist())


def changed_settings(old: Version, new: Version) -> dict[str, list[object]]:
    before, after = (version.recipe.settings.model_dump() for version in (old, new))
    return {
        f"{group}.{key}": [before[group].get(key), after[group].get(key)]
        for group in after
        for key in sorted({*before[group], *after[group]})
        if before[group].get(key) != after[group].get(key)
    }
