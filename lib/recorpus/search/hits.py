"""Chunks as search returns them: with their text, their place and a citation."""

from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from recorpus.plan.columns import Rows, put
from recorpus.search import stored
from recorpus.store.schemas import TEXTS
from recorpus.store.store import Snapshot
from recorpus.view import chunks

Hit = dict[str, Any]

_COLUMNS = [
    *("source", "path", "ordinal", "chunk_id", "title", "section"),
    *("headings", "page", "slide", "sheet", "start", "end", "flags", "text", "document"),
]


class Hits:
    """Some chunks, or all, held in memory, since reading one from the store costs a row group.

    They are held as JSON, which turns into a dictionary several times as quickly as an Arrow row.
    """

    def __init__(self, snapshot: Snapshot, documents: pa.Table, thin: pa.Table) -> None:
        # A document's metadata may be large, and is not repeated for each of its chunks.
        bare = put(documents, metadata=pa.nulls(len(documents))).combine_chunks()
        self._metadata = documents["metadata"]
        self._encoded = np.empty(len(thin), object)
        for rows in stored.parts(snapshot, TEXTS, thin["text_hash"]):
            part = chunks.cited(bare, thin.take(rows))
            part = put(part, text=snapshot.fetch(TEXTS, part["text_hash"], ["text"])[0])
            for row, hit in zip(rows.tolist(), part.select(_COLUMNS).to_pylist(), strict=True):
                hit["citation"] = _citation(hit)
                # The copy drops the room that orjson leaves after what it wrote.
                self._encoded[row] = bytes(memoryview(orjson.dumps(hit)))

    def take(self, rows: Rows) -> list[Hit]:
        """Without `score` and `highlights`, which depend on the query."""
        hits: list[Hit] = list(map(orjson.loads, self._encoded[rows]))
        for hit in hits:
            hit["metadata"] = orjson.loads(self._metadata[hit.pop("document")].as_py())
        return hits


def _citation(hit: Hit) -> str:
    name = hit["path"] if hit["source"] == "main" else f"{hit['source']}:{hit['path']}"
    return f"{name}, {hit['section']}" if hit["section"] else name
