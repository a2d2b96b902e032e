"""A row for each published chunk, ordered by source, path and ordinal."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.hashing import text_hash
from recorpus.plan.columns import Rows, put, rows_of
from recorpus.store.derived import HEADERS
from recorpus.store.schemas import CHUNK, TEXTS, VECTORS
from recorpus.store.store import Snapshot

CHUNKS = pa.schema(
    [
        ("chunk_id", pa.string()),
        ("source", pa.string()),
        ("path", pa.string()),
        ("ordinal", pa.int32()),
        ("title", pa.string()),
        ("section", pa.string()),
        *(field for field in CHUNK if field.name != "text_hash"),
        ("metadata", pa.string()),
        ("header", pa.string()),
        ("text", pa.string()),
        ("embedding", pa.list_(pa.float32())),
    ]
)
"""What users get, in exports and elsewhere."""


def thin(documents: pa.Table) -> pa.Table:
    """Each chunk's keys and place, and in `document` its row of `documents`."""
    lists = documents["chunks"].combine_chunks()
    owner = np.asarray(pc.list_parent_indices(lists))
    chunks = pa.Table.from_struct_array(lists.flatten())
    distinct = np.asarray(pc.dictionary_encode(chunks["text_hash"].combine_chunks()).indices)
    return put(
        chunks,
        document=owner,
        ordinal=_repeats(owner).astype(np.int32),
        occurrence=_repeats(owner * (len(chunks) + 1) + distinct),
    )


def cited(documents: pa.Table, chunks: pa.Table) -> pa.Table:
    """Thin chunks with what they take from their document, an id and a section's name."""
    inherited = documents.select(["source", "path", "title", "metadata"]).take(chunks["document"])
    chunks = put(chunks, **{name: inherited[name] for name in inherited.schema.names})
    identities = _joined(
        *chunks.select(["source", "path", "text_hash", "occurrence"]).columns
    ).to_pylist()
    places = chunks.select(["sheet", "page", "slide", "headings"]).to_pylist()
    return put(
        chunks,
        chunk_id=pa.array(map(text_hash, identities), pa.string()),
        section=pa.array(map(_section, places), pa.string()),
    )


def headers(snapshot: Snapshot, documents: pa.Table, chunks: pa.Table) -> pa.Table:
    """For thin chunks: the `header` that the embedder was given, and the vector's `input_hash`."""
    if not snapshot.version.recipe.header_tokens:
        return pa.table(
            {"header": pa.nulls(len(chunks), pa.string()), "input_hash": chunks["text_hash"]}
        )
    stored = snapshot.read(HEADERS)
    ours = _joined(documents["document_key"].take(chunks["document"]), chunks["ordinal"])
    rows = rows_of(ours, _joined(stored["document_key"], stored["ordinal"]))
    return stored.select(["header", "input_hash"]).take(rows)


def whole(snapshot: Snapshot, documents: pa.Table, chunks: pa.Table) -> pa.Table:
    """Cited chunks with their text and vector, as `CHUNKS`."""
    header, vector_keys = headers(snapshot, documents, chunks).columns
    embedding = pa.nulls(len(chunks), CHUNKS.field("embedding").type)
    if snapshot.version.recipe.embedder:
        embedding = snapshot.fetch(VECTORS, vector_keys, ["embedding"])[0]
    text = snapshot.fetch(TEXTS, chunks["text_hash"], ["text"])[0]
    return (
        put(chunks, header=header, text=text, embedding=embedding).select(CHUNKS.names).cast(CHUNKS)
    )


def _joined(*columns: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(*(column.cast(pa.string()) for column in columns), "\0")


def _section(place: dict[str, Any]) -> str:
    numbered = [
        f"{unit} {place[unit]}" for unit in ("sheet", "page", "slide") if place[unit] is not None
    ]
    return " > ".join([*numbered, *place["headings"]])


def _repeats(values: Rows) -> Rows:
    """How many equal values come before each."""
    order = np.argsort(values, kind="stable")
    ranks = np.empty(len(values), np.int64)
    ranks[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return ranks
