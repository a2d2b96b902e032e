"""How well a version's search finds what it should."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

from recorpus.errors import UsageError
from recorpus.search.judgments import Judged
from recorpus.search.relevance import Place, relevant
from recorpus.search.searcher import Hit, Mode, Searcher
from recorpus.store.store import Snapshot

METRICS = ("recall", "ndcg", "mrr")


def evaluate(
    snapshot: Snapshot,
    judged: Judged,
    modes: Sequence[Mode] = (),
    k: int = 10,
    where: Sequence[str] = (),
    rerank: bool | str = False,
) -> dict[str, Any]:
    """Means over the queries that have judgments, by default in every mode that the version has.

    A judgment that matches nothing counts as missed, or a recipe could gain by losing documents.
    """
    modes = modes or (
        ("bm25", "dense", "hybrid") if snapshot.version.recipe.embedder else ("bm25",)
    )
    queries = [query for query, judgments in judged.items() if judgments]
    searcher = Searcher(snapshot, queries)
    places = relevant(snapshot, (judgment for query in queries for judgment in judged[query]))
    if not any(places.values()):
        first = next(iter(places))
        raise UsageError(
            f"No judgment matches anything in version {snapshot.version.number}. The first is "
            f"{first.path or first.evidence!r}. A path is relative to its source, and evidence "
            "is quoted word for word."
        )
    results: dict[str, dict[str, Any]] = {query: {} for query in queries}
    for mode in modes:
        for query, hits in zip(
            queries, searcher.search(queries, mode, k, where, rerank), strict=True
        ):
            ranks = [_rank(hits, places[judgment]) for judgment in judged[query]]
            results[query][mode] = metrics(ranks, k) | {"ranks": ranks}
    return {
        "version": snapshot.version.number,
        "k": k,
        "queries": len(queries),
        "modes": {
            mode: {name: fmean(row[mode][name] for row in results.values()) for name in METRICS}
            for mode in modes
        },
        "unmatched": [
            {"query": query} | asdict(judgment)
            for query in queries
            for judgment in judged[query]
            if not places[judgment]
        ],
        "unjudged": [query for query, judgments in judged.items() if not judgments],
        "per_query": [{"query": query, "modes": row} for query, row in results.items()],
    }


def metrics(ranks: Sequence[int | None], k: int) -> dict[str, float]:
    """From the rank, up to k, at which each judgment was first satisfied.

    For nDCG, judgments that one chunk satisfies take the ranks after it, so 1 is always the best.
    """
    found = sorted(rank for rank in ranks if rank)
    gain, place = 0.0, 0
    for rank in found:
        place = max(place + 1, rank)
        gain += (place <= k) / math.log2(place + 1)
    ideal = sum(1 / math.log2(rank + 1) for rank in range(1, min(len(ranks), k) + 1))
    return {
        "recall": len(found) / len(ranks),
        "ndcg": gain / ideal,
        "mrr": 1 / found[0] if found else 0.0,
    }


def _rank(hits: list[Hit], places: set[Place]) -> int | None:
    for rank, hit in enumerate(hits, 1):
        if any((hit["source"], hit["path"], at) in places for at in (None, hit["ordinal"])):
            return rank
    return None
