"""Hashes that tie a result to its key, so that a digest covers results without reading them."""

from collections.abc import Iterable

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
from blake3 import blake3

from recorpus.hashing import fingerprint
from recorpus.store.schemas import TERMS, VECTORS
from recorpus.store.spec import TableSpec

_NOT_CONTENT = ("text_hash", "row_hash", "hardware")
_DOCUMENT_CONTENT = ("title", "metadata", "chunks", "profile", "warnings", "error")


def row_hashes(spec: TableSpec, rows: pa.Table) -> pa.Array:
    """For the rows of a stage."""
    digests = [
        blake3(key.encode() + payload).digest(8)
        for key, payload in zip(rows["text_hash"].to_pylist(), _payloads(spec, rows), strict=True)
    ]
    return pa.array(np.frombuffer(b"".join(digests), "<i8"))


def result_hash(document: dict[str, object]) -> str:
    """For a row of `documents`."""
    return fingerprint([document.get(name) for name in _DOCUMENT_CONTENT])


def _payloads(spec: TableSpec, rows: pa.Table) -> Iterable[bytes]:
    if spec == VECTORS:
        values = np.asarray(pc.list_flatten(rows["embedding"]))
        return (vector.tobytes() for vector in values.reshape(len(rows), -1))
    if spec == TERMS:
        lists = (rows["terms"], rows["counts"].cast(pa.list_(pa.string())))
        parts = (rows["length"].cast(pa.string()), *(pc.binary_join(part, " ") for part in lists))
        return list(pc.binary_join_element_wise(*parts, " ").cast(pa.binary()).to_pylist())
    content = rows.select([name for name in spec.schema.names if name not in _NOT_CONTENT])
    return map(orjson.dumps, content.to_pylist())
