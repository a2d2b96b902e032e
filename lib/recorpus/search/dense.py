"""Cosine similarity between a query and every chunk."""

import os

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recorpus.errors import UsageError
from recorpus.models.embedder import load_embedder
from recorpus.store.schemas import VECTORS
from recorpus.store.store import Snapshot


class Dense:
    def __init__(self, snapshot: Snapshot, keys: pa.ChunkedArray) -> None:
        """`keys` names each chunk's vector."""
        recipe = snapshot.version.recipe
        if not (recipe.embedder and recipe.settings.embed.precision):
            raise UsageError("This version has no vectors (embed.model=none). Use --mode bm25.")
        self._embedder = load_embedder(
            recipe.embedder,
            precision=recipe.settings.embed.precision,
            device="cpu",  # A query is too short to repay a GPU's compilation.
            threads=os.cpu_count() or 1,
            longest=recipe.max_tokens,
            backend="transformers",  # Nor vLLM's start, and this machine need not have it.
        )
        # Equal texts share a row, so they tie exactly, and the tie goes by the chunks' order.
        distinct = pc.dictionary_encode(keys.combine_chunks())
        self._row = np.asarray(distinct.indices)
        vectors = snapshot.fetch(VECTORS, distinct.dictionary, ["embedding"])[0]
        self._matrix = np.asarray(pc.list_flatten(vectors)).reshape(len(vectors), -1)
        self._norms = _norm(self._matrix)

    def scores(self, query: str) -> NDArray[np.float64]:
        vector = self._embedder.embed([query], query=True)[0]
        cosines = (self._matrix @ vector[0]) / (self._norms * _norm(vector))
        return np.asarray(cosines[self._row], np.float64)


def _norm(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), np.float32(1e-12)))
