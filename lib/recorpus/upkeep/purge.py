"""A purge: what it would erase, and the receipt once it has."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recorpus.deliver.sinks.delivery import deliver
from recorpus.machines import Machines
from recorpus.plan import columns
from recorpus.plan.retractions import covered
from recorpus.progress import Progress
from recorpus.sources import open_source
from recorpus.sources.listing import SIDECAR_SUFFIX
from recorpus.store.schemas import DOCUMENTS
from recorpus.store.store import Store
from recorpus.store.writer import Writer
from recorpus.upkeep import erasure, lineage
from recorpus.upkeep.reachable import chunk_keys, stored_documents
from recorpus.upkeep.republish import republish, with_documents


def preview(store: Store, paths: Sequence[str]) -> dict[str, Any]:
    """What a purge would erase. Changes nothing."""
    return _describe(store, *with_documents(store, paths, purged=True))


def purge(
    store: Store,
    paths: Sequence[str],
    machines: Machines,
    progress: Progress,
    *,
    delete_source: bool = False,
) -> dict[str, Any]:
    """Erase the documents, and return a receipt."""
    store.snapshot()
    with Writer(store) as writer, machines.working():
        documents, listed = with_documents(store, paths, purged=True)
        receipt, latest = _describe(store, documents, listed), store.snapshot()
        writer.put(erasure.UNFINISHED, b"")
        if not listed.equals(store.retractions):
            republish(
                writer,
                machines,
                progress,
                latest,
                listed,
                {"command": "purge"},
                held=latest.version.held,
            )
        done = erasure.erase(writer)
        sinks = deliver(writer, progress)
    sources = latest.version.recipe.settings.sources
    for source, _, path in (name.partition("/") for name in documents if delete_source):
        for file in (path, path + SIDECAR_SUFFIX) if source in sources else ():
            open_source(sources[source].uri).delete(file)
    return (
        receipt
        | dataclasses.asdict(done)
        | {
            "purged": True,
            "version": store.snapshot().version.number,
            "checked_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "source_deleted": delete_source,
            "sinks": sinks,
        }
    )


def _describe(store: Store, documents: list[str], listed: pa.Table) -> dict[str, Any]:
    ours, purged = listed.filter(columns.named(listed, documents)), listed.filter(listed["purged"])
    names, editions, numbers = set(), set(), []
    doomed: set[str] = set()
    holders: dict[str, str] = {}
    for number, manifest in lineage.manifests(store):
        going, staying = (
            manifest.filter(covered(manifest, ours)),
            manifest.filter(~covered(manifest, purged)),
        )
        numbers += [number] * bool(len(going))
        names.update(columns.names(going).to_pylist())
        editions.update(going["content_hash"].drop_null().to_pylist())
        doomed.update(going["document_key"].drop_null().to_pylist())
        holders.update(
            zip(
                staying["document_key"].to_pylist(), columns.names(staying).to_pylist(), strict=True
            )
        )

    texts = pa.array({text for _, text in _chunks(store, doomed)}, pa.string())
    shared: dict[str, set[str]] = defaultdict(set)
    for key, text in _chunks(store, filter(None, holders), among=texts):
        shared[holders[key]].add(text)
    return {
        "purged": False,
        "documents": documents,
        "other_names": sorted(names - set(documents)),
        "editions": sorted(editions),
        "versions": numbers,
        "chunks_erased": len(texts) - len(set().union(*shared.values())),
        "shared": [{"document": name, "chunks": len(shared[name])} for name in sorted(shared)],
    }


def _chunks(
    store: Store, keys: Iterable[str], among: pa.Array | None = None
) -> Iterator[tuple[str, str]]:
    """The document key and text hash of each chunk of some documents."""
    for part in stored_documents(store.snapshot().lookup(DOCUMENTS), pa.array(keys, pa.string())):
        pairs = chunk_keys(part)
        if among is not None:
            pairs = pairs.filter(pc.is_in(pairs["text_hash"], among))
        yield from zip(*pairs.to_pydict().values(), strict=True)
