"""Ranks chunks, and cites the best."""

import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from itertools import islice
from typing import Literal, get_args

import numpy as np

from recorpus.errors import UsageError
from recorpus.models.reranker import Reranker
from recorpus.plan.columns import Mask, Rows
from recorpus.search import filters, lexical, ranking
from recorpus.search.dense import Dense, Floats
from recorpus.search.highlights import Highlighter
from recorpus.search.hits import Hit as Hit
from recorpus.search.hits import Hits
from recorpus.search.index import Index
from recorpus.search.keywords import keywords
from recorpus.search.ranking import FUSION_DEPTH, RUN_TERMS, Ranked
from recorpus.search.reranking import RERANK_DEPTH, load_reranker, rescored
from recorpus.search.room import require_room
from recorpus.store.store import Snapshot
from recorpus.text.terms import terms
from recorpus.view import chunks, documents

Mode = Literal["hybrid", "bm25", "dense"]

_REMEMBERED_FILTERS = 32


class Searcher:
    """Loads what a mode needs when it is first used. Threads may share one."""

    def __init__(self, snapshot: Snapshot, queries: Sequence[str] | None = None) -> None:
        """Given the only `queries` to come, it loads only what they need."""
        require_room(snapshot.version, resident=queries is None)
        self._snapshot = snapshot
        self._queries = None if queries is None else _encodable(queries)
        whole = documents.documents(snapshot, documents.live(snapshot))
        self._chunks = chunks.thin(whole)
        self._documents = whole.drop_columns(["chunks", "profile"])
        self._owner = np.asarray(self._chunks["document"])
        self._allowed = lru_cache(_REMEMBERED_FILTERS)(
            partial(filters.allowed, self._documents, self._chunks)
        )
        self._reading = threading.Lock()

    def search(
        self,
        queries: Sequence[str],
        mode: Mode = "hybrid",
        k: int = 10,
        where: Sequence[str] = (),
        rerank: bool | str = False,
    ) -> list[list[Hit]]:
        """The best chunks for each query. Ties go by source, path and ordinal.

        `rerank` is true for the default cross-encoder, or the name of another.
        """
        if mode not in get_args(Mode):
            raise UsageError(f"Unknown mode {mode!r}. Use one of {', '.join(get_args(Mode))}.")
        if k < 1:
            raise UsageError(f"k must be at least 1, not {k}.")
        queries = _encodable(queries)
        if self._queries is not None and not set(queries) <= set(self._queries):
            raise ValueError("This searcher was made for other queries.")
        reranker = load_reranker(rerank) if rerank else None
        allowed = self._allowed(tuple(where)) if where else None
        if not (queries and len(self._chunks) and (allowed is None or allowed.any())):
            return [[] for _ in queries]
        ranked = self._rank(queries, mode, max(k, RERANK_DEPTH) if reranker else k, allowed)
        hits = iter(self._take(np.concatenate([rows for rows, _ in ranked])))
        return [
            _finished(query, list(islice(hits, len(found.rows))), found, k, reranker)
            for query, found in zip(queries, ranked, strict=True)
        ]

    def _rank(
        self, queries: Sequence[str], mode: Mode, k: int, allowed: Mask | None
    ) -> list[Ranked]:
        if mode == "bm25" or (mode == "hybrid" and not self._snapshot.version.recipe.embedder):
            with self._reading:
                index = self._index
            return [lexical.top(index, terms(query), k, allowed) for query in queries]
        with self._reading:
            dense = self._dense
        if mode == "dense":
            return [_nearest(cosines, k, allowed) for cosines in dense.scores(queries)]
        pairs = zip(queries, dense.scores(queries), strict=True)
        return [self._fuse(query, cosines, k, allowed) for query, cosines in pairs]

    def _fuse(self, query: str, cosines: Floats, k: int, allowed: Mask | None) -> Ranked:
        with self._reading:
            index = self._index
        wanted, depth = sorted(keywords(query)), max(k, FUSION_DEPTH)
        by_words = lexical.top(index, wanted, depth, allowed)
        rows = np.union1d(by_words.rows, _nearest(cosines, depth, allowed).rows)
        weights = dict(zip(wanted, lexical.weights(index, wanted, rows), strict=True))
        whole, *by_run = (
            sum((weights[term] for term in sorted(weights.keys() & run)), np.zeros(len(rows)))
            for run in (wanted, *ranking.runs(terms(query), RUN_TERMS))
        )
        near = cosines[rows].astype(np.float64)
        return ranking.best(rows, ranking.fused(near, whole, by_run, self._owner[rows], depth), k)

    def _take(self, rows: Rows) -> list[Hit]:
        if not len(rows):
            return []
        with self._reading:
            if self._queries is None:
                hits = self._hits
            else:
                distinct, rows = np.unique(rows, return_inverse=True)
                hits = Hits(self._snapshot, self._documents, self._chunks.take(distinct))
        return hits.take(rows)

    @cached_property
    def _index(self) -> Index:
        only = self._queries and [term for query in self._queries for term in terms(query)]
        return Index(self._snapshot, self._documents, self._chunks, only)

    @cached_property
    def _dense(self) -> Dense:
        keys = chunks.headers(self._snapshot, self._documents, self._chunks)["input_hash"]
        return Dense(self._snapshot, keys, self._queries)

    @cached_property
    def _hits(self) -> Hits:
        return Hits(self._snapshot, self._documents, self._chunks)


def _encodable(queries: Sequence[str]) -> list[str]:
    """Tokenizers refuse lone surrogates, which is how Python reads a stray byte."""
    return [query.encode(errors="replace").decode() for query in queries]


def _nearest(cosines: Floats, k: int, allowed: Mask | None) -> Ranked:
    if allowed is None:
        return ranking.best(np.arange(len(cosines)), cosines, k)
    rows = np.flatnonzero(allowed)
    return ranking.best(rows, cosines[rows], k)


def _finished(
    query: str, hits: list[Hit], found: Ranked, k: int, reranker: Reranker | None
) -> list[Hit]:
    scores = found.scores
    if reranker and hits:
        scores, logits = rescored(reranker, query, hits, scores)
        order, scores = ranking.best(np.arange(len(hits)), scores, k)
        hits = [hits[n] | {"rerank_score": float(logits[n])} for n in order]
    highlighter = Highlighter(query)
    for hit, score in zip(hits, scores.tolist(), strict=True):
        hit["score"], hit["highlights"] = score, highlighter.spans(hit["text"])
    return hits
