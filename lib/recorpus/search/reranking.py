"""Gives a cross-encoder's opinion of the best hits a share in their scores."""

import math
import os
import re
from collections import Counter
from functools import lru_cache
from itertools import product

import numpy as np

from recorpus.models.reranker import DEFAULT_RERANKER, Reranker
from recorpus.search.hits import Hit
from recorpus.search.keywords import keywords
from recorpus.search.ranking import Scores, runs, scaled
from recorpus.text.terms import terms

RERANK_DEPTH = 50
_RUN_WORDS = 20
_SHARE_IF_SHORT, _SHARE_IF_LONG = 0.8, 0.5
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")


@lru_cache(2)
def load_reranker(choice: bool | str) -> Reranker:
    name = choice if isinstance(choice, str) else DEFAULT_RERANKER
    return Reranker(name, threads=os.cpu_count() or 1, int8=True)


def rescored(
    reranker: Reranker, query: str, hits: list[Hit], first: Scores
) -> tuple[Scores, Scores]:
    """Scores from 0 to 1, and the logits that went into them.

    Cross-encoders learn from short questions. Given a long one that asks several things, they
    favour whatever sums up its topic, and rank worse than the `first` scores did.
    """
    if parts := [" ".join(run) for run in runs(query.split(), _RUN_WORDS)]:
        (logits, opinion), share = _by_part(reranker, parts, hits), _SHARE_IF_LONG
    else:
        logits = reranker.scores(query, [f"{hit['title']}\n{hit['text']}" for hit in hits])
        opinion, share = logits, _SHARE_IF_SHORT
    return (1 - share) * scaled(first, len(hits)) + share * scaled(opinion, len(hits)), logits


def _by_part(reranker: Reranker, parts: list[str], hits: list[Hit]) -> tuple[Scores, Scores]:
    """Logits, and the same evened out, so that the best hits for every part rise."""
    part, sentences = zip(*_closest(parts, hits), strict=True)
    logits, evened = np.zeros((2, len(hits)))
    for number in set(part):
        rows = np.flatnonzero(np.equal(part, number))
        logits[rows] = reranker.scores(parts[number], [sentences[row] for row in rows])
        evened[rows] = logits[rows] - logits[rows].max() / 2
    return logits, evened


def _closest(parts: list[str], hits: list[Hit]) -> list[tuple[int, str]]:
    """For each hit, the part of the query and the sentence that share the most rare words."""
    wanted = list(map(keywords, parts))
    split = [{s: set(terms(s)) for s in _SENTENCE_END.split(hit["text"])} for hit in hits]
    df = Counter(term for sentences in split for found in sentences.values() for term in found)
    total = sum(map(len, split))

    def closest(sentences: dict[str, set[str]]) -> tuple[int, str]:
        def shared(pair: tuple[int, str]) -> float:
            return math.fsum(math.log(total / df[t]) for t in wanted[pair[0]] & sentences[pair[1]])

        return max(product(range(len(parts)), sentences), key=shared)

    return list(map(closest, split))
