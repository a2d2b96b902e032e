"""Ranks chunks, and cites the best."""

import json
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recorpus.plan.columns import Rows, put
from recorpus.search import filters
from recorpus.search.dense import Dense
from recorpus.search.lexical import Lexical
from recorpus.store.schemas import TEXTS
from recorpus.store.store import Snapshot
from recorpus.view import chunks, documents

Mode = Literal["hybrid", "bm25", "dense"]
Hit = dict[str, Any]
Scores = NDArray[np.float64]

_FUSION_OFFSET = 60
_FUSION_DEPTH = 200
_HIT = [
    "source",
    "path",
    "ordinal",
    "score",
    "chunk_id",
    "title",
    "section",
    "headings",
    "page",
    "slide",
    "sheet",
    "start",
    "end",
    "flags",
    "metadata",
    "text",
]


class Searcher:
    """Loads what a mode needs when it is first used."""

    def __init__(self, snapshot: Snapshot, queries: Sequence[str] | None = None) -> None:
        """Naming the only `queries` to come makes loading quicker."""
        self._snapshot, self._queries = snapshot, queries
        self._documents = documents.documents(snapshot, documents.live(snapshot))
        self._chunks = chunks.thin(self._documents)
        self._lexical: Lexical | None = None
        self._dense: Dense | None = None

    def search(
        self,
        queries: Sequence[str],
        mode: Mode = "hybrid",
        k: int = 10,
        where: Sequence[str] = (),
        rerank: bool | str = False,
    ) -> list[list[Hit]]:
        """The best chunks for each query. Ties go by source, path and ordinal."""
        allowed = filters.allowed(self._documents, self._chunks, where)
        if not (allowed.any() and queries):
            return [[] for _ in queries]
        if mode == "hybrid" and not self._snapshot.version.recipe.embedder:
            mode = "bm25"
        ranked = [self._rank(query, mode, k, allowed) for query in queries]
        rows, scores = (np.concatenate(part) for part in zip(*ranked, strict=True))
        hits = iter(self._cite(rows, scores))
        return [[next(hits) for _ in found] for found, _ in ranked]

    def _rank(
        self, query: str, mode: Mode, k: int, allowed: NDArray[np.bool_]
    ) -> tuple[Rows, Scores]:
        if mode == "hybrid":
            scores = np.zeros(len(allowed))
            for part in ("bm25", "dense"):
                rows, _ = self._rank(query, part, max(k, _FUSION_DEPTH), allowed)
                scores[rows] += 1 / (_FUSION_OFFSET + 1 + np.arange(len(rows)))
            allowed = scores > 0
        elif mode == "bm25":
            self._lexical = self._lexical or Lexical(
                self._snapshot, self._documents, self._chunks, self._queries
            )
            scores = self._lexical.scores(query)
            allowed = allowed & (scores > 0)
        else:
            if not self._dense:
                keys = chunks.headers(self._snapshot, self._documents, self._chunks)["input_hash"]
                self._dense = Dense(self._snapshot, keys)
            scores = self._dense.scores(query)
        rows = _best(scores, np.flatnonzero(allowed), k)
        return rows, scores[rows]

    def _cite(self, rows: Rows, scores: Scores) -> list[Hit]:
        found = chunks.cited(self._documents, self._chunks.take(rows))
        text = self._snapshot.fetch(TEXTS, found["text_hash"], ["text"])[0]
        hits: list[Hit] = put(found, text=text, score=pa.array(scores)).select(_HIT).to_pylist()
        return [
            hit
            | {
                "metadata": json.loads(hit["metadata"]),
                "citation": ", ".join(filter(None, [hit["path"], hit["section"]])),
                "highlights": [],
            }
            for hit in hits
        ]


def _best(scores: Scores, rows: Rows, k: int) -> Rows:
    if len(rows) > k:
        candidates = scores[rows]
        rows = rows[candidates >= np.partition(candidates, -k)[-k]]
    return rows[np.argsort(-scores[rows], kind="stable")[:k]]
