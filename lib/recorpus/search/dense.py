"""Cosine similarity between a query and every chunk."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recorpus.errors import UsageError
from recorpus.models.embedder import Embedder, load_embedder
from recorpus.models.identity import Model
from recorpus.models.plugged import PluggedEmbedder
from recorpus.search import stored
from recorpus.search.room import require_room
from recorpus.store.schemas import VECTORS
from recorpus.store.store import Snapshot

Floats = NDArray[np.float32]


class Dense:
    def __init__(
        self, snapshot: Snapshot, keys: pa.ChunkedArray, queries: Sequence[str] | None
    ) -> None:
        """`keys` names each chunk's vector. For a few known `queries`, only cosines are kept."""
        recipe = snapshot.version.recipe
        if not (recipe.embedder and (precision := recipe.settings.embed.precision)):
            raise UsageError("This version has no vectors (embed.model=none). Use --mode bm25.")
        self._embedder = _embedder(recipe.embedder, precision, recipe.max_tokens, os.getpid())
        distinct = pc.dictionary_encode(keys.combine_chunks())
        self._row, keys = np.asarray(distinct.indices, np.int64), distinct.dictionary
        width = self._embedder.embed([])[0].shape[1]
        self._known = list(queries) if queries is not None and len(queries) < width else []
        kept = len(self._known) or width
        require_room(snapshot.version, resident=queries is None, floats=kept)

        asked = self._embed(self._known)
        self._matrix = np.empty((len(keys), kept), np.float32)
        for rows in stored.parts(snapshot, VECTORS, keys):
            lists = snapshot.fetch(VECTORS, keys.take(rows), ["embedding"])[0]
            vectors = _unit(np.asarray(pc.list_flatten(lists)).reshape(len(rows), width))
            self._matrix[rows] = np.vecdot(vectors[:, None], asked) if self._known else vectors

    def scores(self, queries: Sequence[str]) -> Iterator[Floats]:
        """Row by row: in a matrix product, a row's last bit depends on where it lies."""
        if self._known:
            return (self._matrix[self._row, self._known.index(query)] for query in queries)
        return (np.vecdot(self._matrix, vector).take(self._row) for vector in self._embed(queries))

    def _embed(self, queries: Sequence[str]) -> Floats:
        return _unit(self._embedder.embed(queries, query=True)[0])


@lru_cache(2)
def _embedder(
    model: Model, precision: str, longest: int, process: int
) -> Embedder | PluggedEmbedder:
    """Kept for the next version, but not for a forked `process`, which lacks its threads."""
    return load_embedder(
        model,
        precision=precision,
        device="cpu",  # A query is too short to repay a GPU's compilation.
        threads=os.cpu_count() or 1,
        longest=longest,
        backend="transformers",  # Nor vLLM's start, and this machine need not have it.
    )


def _unit(rows: Floats) -> Floats:
    norms = np.maximum(np.sqrt(np.vecdot(rows, rows)), np.float32(1e-12))
    return np.asarray(rows / norms[:, None])
