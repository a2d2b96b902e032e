"""Chunks as search returns them: with their text, their place and a citation."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from recorpus.plan.columns import Rows, put
from recorpus.search import stored
from recorpus.store.schemas import TEXTS
from recorpus.store.store import Snapshot
from recorpus.view import chunks

Hit = dict[str, Any]

_COLUMNS = [
    *("source", "path", "ordinal", "chunk_id", "title", "section"),
    *("headings", "page", "slide", "sheet", "start", "end", "flags"),
]


class Hits:
    """Some chunks, or all, held in memory. Reading one from the store costs a whole row group."""

    def __init__(self, snapshot: Snapshot, documents: pa.Table, thin: pa.Table) -> None:
        # A document's metadata may be large, and is not repeated for each of its chunks.
        bare = put(documents, metadata=pa.nulls(len(documents)))
        self._metadata, self._document = documents["metadata"], np.asarray(thin["document"])
        self._place = np.empty(len(thin), np.int64)
        texts, tables, done = [], [], 0
        for rows in stored.parts(snapshot, TEXTS, thin["text_hash"]):
            part = thin.take(rows)
            texts += snapshot.fetch(TEXTS, part["text_hash"], ["text"])[0].chunks
            tables.append(chunks.cited(bare, part).select(_COLUMNS))
            self._place[rows] = np.arange(done, done := done + len(rows))
        self._texts = pa.chunked_array(texts, pa.string())
        self._cited = pa.concat_tables(tables).combine_chunks()

    def take(self, rows: Rows) -> list[Hit]:
        """Without `score` and `highlights`, which depend on the query."""
        places = self._place[rows]
        hits: list[Hit] = self._cited.take(places).to_pylist()
        owners = self._document[rows].tolist()
        for hit, place, document in zip(hits, places.tolist(), owners, strict=True):
            name = hit["path"] if hit["source"] == "main" else f"{hit['source']}:{hit['path']}"
            hit["citation"] = f"{name}, {hit['section']}" if hit["section"] else name
            hit["metadata"] = json.loads(self._metadata[document].as_py())
            hit["text"] = self._texts[place].as_py()
        return hits
