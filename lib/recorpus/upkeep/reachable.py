"""Which stored results some versions use."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.plan.columns import present
from recorpus.recipe.fingerprints import document_key
from recorpus.store.derived import HEADERS
from recorpus.store.keys import KeyIndex, Keys, as_keys
from recorpus.store.lookup import Lookup
from recorpus.store.schemas import DOCUMENTS, MENTIONS, REDACTIONS, SCHEMAS, TEXTS, VECTORS
from recorpus.store.store import Snapshot
from recorpus.store.versions import Version
from recorpus.store.writer import Writer
from recorpus.workers.completion import texts_of, with_schemas
from recorpus.workers.stages import STAGES, Kind

Partition = tuple[str, str | None]
"""A result table's name, and a stage fingerprint if it has them."""
_DOCUMENTS_AT_ONCE = 100_000


def document_keys(manifest: pa.Table) -> pa.Array:
    """Of documents and of their sidecars."""
    beside = manifest.select(["sidecar_hash", "sidecar_fingerprint"])
    beside = beside.filter(present(beside["sidecar_fingerprint"]))
    sidecars = pa.array(map(document_key, *beside.to_pydict().values()), pa.string())
    return pc.unique(pa.chunked_array([*manifest["document_key"].drop_null().chunks, sidecars]))


def stored_documents(stored: Lookup, keys: pa.Array) -> Iterator[pa.Table]:
    """The keys and texts of some documents, a part at a time."""
    for first in range(0, len(keys), _DOCUMENTS_AT_ONCE):
        part = keys[first : first + _DOCUMENTS_AT_ONCE]
        yield stored.fetch(part, ["document_key", "title_hash", "body_hash", "chunks", "passages"])


def chunk_keys(documents: pa.Table) -> pa.Table:
    """The `document_key` and `text_hash` of each chunk of some stored documents."""
    owners = documents["document_key"].take(pc.list_parent_indices(documents["chunks"]))
    return pa.table(
        {"document_key": owners, "text_hash": texts_of(documents)[Kind.CHUNK]["text_hash"]}
    )


def reachable(writer: Writer, versions: Sequence[Version]) -> dict[Partition, KeyIndex]:
    found: dict[Partition, list[Keys]] = defaultdict(list)
    # Versions mostly share their documents, so those with the same stages are looked at together.
    groups: dict[tuple[tuple[str, str], ...], pa.Array] = {}
    for version in versions:
        snapshot = Snapshot(writer.store, version)
        stages = {name: value for name, value in version.fingerprints.items() if name in STAGES}
        if version.recipe.header_tokens:
            vectors = stages.pop(VECTORS.name)
            if HEADERS.name in version.pins:
                found[VECTORS.name, vectors].append(as_keys(snapshot.read(HEADERS)["input_hash"]))
        group, keys = tuple(sorted(stages.items())), document_keys(snapshot.manifest)
        groups[group] = pc.unique(pa.concat_arrays([groups.get(group, keys), keys]))

    stored = writer.lookup(DOCUMENTS)
    for group, keys in groups.items():
        for documents in stored_documents(stored, keys):
            for partition, column in _used_by(writer, documents, dict(group)):
                found[partition].append(as_keys(column))
    return {partition: KeyIndex(np.concatenate(parts)) for partition, parts in found.items()}


def _used_by(
    writer: Writer, documents: pa.Table, stages: Mapping[str, str]
) -> Iterator[tuple[Partition, pa.ChunkedArray]]:
    yield (DOCUMENTS.name, None), documents["document_key"]
    texts = texts_of(documents)
    for name in (TEXTS.name, *stages):
        partition = name, stages.get(name)
        if name == REDACTIONS.name:
            yield partition, pc.list_flatten(documents["passages"])
        elif name == MENTIONS.name and SCHEMAS.name in stages:
            schemas = writer.lookup(SCHEMAS, stages[SCHEMAS.name])
            yield partition, with_schemas(documents, schemas)["input_hash"]
        else:
            yield from ((partition, texts[kind]["text_hash"]) for kind in Kind(STAGES[name].kinds))
