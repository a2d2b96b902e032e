"""The infer task: compute one stage's results for some stored texts, and write them."""

import functools
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from blake3 import blake3

from recorpus.models.devices import hardware
from recorpus.models.embedder import Embedder, load_embedder
from recorpus.models.identity import Model
from recorpus.progress import Work
from recorpus.recipe import fingerprints
from recorpus.recipe.resolve import Recipe
from recorpus.store import parquet
from recorpus.store.location import Location
from recorpus.store.parquet import DataFile, Rows
from recorpus.store.schemas import TABLES, TERMS, TEXTS, VECTORS
from recorpus.text.terms import terms
from recorpus.workers.executor import Placement
from recorpus.workers.read import require_same_code

Slice = tuple[DataFile, Rows]
Compute = Callable[[pa.Table, Work], dict[str, Any]]

_loading = threading.Lock()


@dataclass(frozen=True)
class InferJob:
    recipe: Recipe
    location: Location
    stage: str
    """The name of the table that it fills."""
    fingerprint: str | None
    placement: Placement | None


@dataclass(frozen=True)
class Inferred:
    file: DataFile
    work: Work
    seconds: float
    """Without loading the model."""


def infer(job: InferJob, slices: Sequence[Slice]) -> Inferred:
    require_same_code(fingerprints.stages(job.recipe).get(job.stage), job.fingerprint, job.stage)
    with _loading:
        compute = STAGES[job.stage](job)
    start, work = time.monotonic(), Work()
    texts = pa.concat_tables(
        parquet.each(lambda part: parquet.take(job.location, *part, TEXTS.schema.names), slices)
    )
    rows = pa.table({"text_hash": texts["text_hash"]} | compute(texts, work))
    file = parquet.write_rows(job.location, TABLES[job.stage], rows, job.fingerprint)
    return Inferred(file, work, time.monotonic() - start)


def row_hashes(keys: pa.ChunkedArray, payloads: Sequence[bytes]) -> pa.Array:
    """Ties each result to its key, so that a digest can cover results without reading them."""
    digests = [
        blake3(key.encode() + payload).digest(8)
        for key, payload in zip(keys.to_pylist(), payloads, strict=True)
    ]
    return pa.array(np.frombuffer(b"".join(digests), "<i8"))


def _keep_texts(job: InferJob) -> Compute:
    return lambda texts, work: {"text": texts["text"]}


def _count_terms(job: InferJob) -> Compute:
    def compute(texts: pa.Table, work: Work) -> dict[str, Any]:
        words: list[str] = []
        counts: list[int] = []
        ends, lengths, payloads = [0], [], []
        for text in texts["text"].to_pylist():
            found = terms(text)
            counted = Counter(found)
            words += counted
            counts += counted.values()
            ends.append(len(words))
            lengths.append(len(found))
            payloads.append(" ".join(found).encode())
        offsets = pa.array(ends, pa.int32())
        return {
            "row_hash": row_hashes(texts["text_hash"], payloads),
            "length": pa.array(lengths, pa.int32()),
            "terms": pa.ListArray.from_arrays(offsets, pa.array(words, pa.string())),
            "counts": pa.ListArray.from_arrays(offsets, pa.array(counts, pa.int32())),
        }

    return compute


def _embed(job: InferJob) -> Compute:
    recipe, placement = job.recipe, job.placement
    assert recipe.embedder and recipe.settings.embed.precision and placement
    embedder = _embedder(
        recipe.embedder, recipe.settings.embed.precision, placement, recipe.max_tokens
    )

    def compute(texts: pa.Table, work: Work) -> dict[str, Any]:
        vectors, work.tokens_embedded = embedder.embed(texts["text"].to_pylist())
        work.chunks_embedded = len(vectors)
        offsets = np.arange(len(vectors) + 1, dtype=np.int32) * vectors.shape[1]
        return {
            "row_hash": row_hashes(texts["text_hash"], [vector.tobytes() for vector in vectors]),
            "embedding": pa.ListArray.from_arrays(offsets, vectors.ravel()),
            "hardware": pa.repeat(hardware(placement.device), len(vectors)),
        }

    return compute


@functools.lru_cache(1)
def _embedder(model: Model, precision: str, placement: Placement, longest: int) -> Embedder:
    return load_embedder(
        model,
        precision=precision,
        device=placement.device,
        threads=placement.threads,
        longest=longest,
    )


STAGES: dict[str, Callable[[InferJob], Compute]] = {
    TEXTS.name: _keep_texts,
    TERMS.name: _count_terms,
    VECTORS.name: _embed,
}
