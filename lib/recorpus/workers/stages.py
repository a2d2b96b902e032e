"""What each stage computes from texts. A stage is named for the table that it fills."""

import dataclasses
import enum
import functools
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from recorpus.errors import RecorpusError
from recorpus.models.devices import hardware
from recorpus.models.embedder import load_embedder
from recorpus.models.extractor import Extractor, InducingExtractor, Schema, load_extractor
from recorpus.models.identity import Model
from recorpus.models.plugged import counter_for
from recorpus.plugins import PluginFailed
from recorpus.progress import Work
from recorpus.recipe.resolve import Recipe
from recorpus.store.schemas import MENTIONS, REDACTIONS, SCHEMAS, TERMS, TEXTS, VECTORS
from recorpus.text.mentions import annotate
from recorpus.text.terms import terms
from recorpus.workers.executor import Placement

Compute = Callable[[pa.Table, Work], dict[str, Any]]
"""From a `text` column, and `context` if the stage was given one, to the stage's own columns."""


class Kind(enum.IntFlag):
    """What a text is to its document."""

    CHUNK = 1
    TITLE = 2
    BODY = 4


@dataclass(frozen=True)
class Stage:
    load: Callable[[Recipe, Placement], Compute]
    kinds: int
    task: str | None = None
    """What users see it called, if it runs a model."""


token_counter = functools.lru_cache(1)(counter_for)
_embedder = functools.lru_cache(1)(load_embedder)


def _keep_texts(recipe: Recipe, placement: Placement) -> Compute:
    return lambda texts, work: {"text": texts["text"]}


def _count_terms(recipe: Recipe, placement: Placement) -> Compute:
    def compute(texts: pa.Table, work: Work) -> dict[str, Any]:
        words: list[str] = []
        counts: list[int] = []
        ends, lengths = [0], []
        for text in texts["text"].to_pylist():
            counted = Counter(found := terms(text))
            words += counted
            counts += counted.values()
            ends.append(len(words))
            lengths.append(len(found))
        offsets = pa.array(ends, pa.int32())
        return {
            "length": lengths,
            "terms": pa.ListArray.from_arrays(offsets, pa.array(words, pa.string())),
            "counts": pa.ListArray.from_arrays(offsets, pa.array(counts, pa.int32())),
        }

    return compute


def _embed(recipe: Recipe, placement: Placement) -> Compute:
    longest = recipe.max_tokens + recipe.header_tokens
    embedder = _embedder(
        recipe.models["embed"],
        precision=recipe.precision("embed"),
        longest=longest,
        backend=recipe.backend("embed"),
        engines=recipe.vllm_engines,
        **vars(placement),
    )

    def compute(texts: pa.Table, work: Work) -> dict[str, Any]:
        inputs = texts["text"].to_pylist()
        if recipe.header_tokens:
            pairs = zip(texts["context"].to_pylist(), inputs, strict=True)
            inputs = [with_header(recipe, header, text) for header, text in pairs]
        vectors, work.tokens_embedded = embedder.embed(inputs)
        work.chunks_embedded = len(vectors)
        offsets = np.arange(len(vectors) + 1, dtype=np.int32) * vectors.shape[1]
        return {"embedding": pa.ListArray.from_arrays(offsets, vectors.ravel())} | _on(
            placement, texts
        )

    return compute


def with_header(recipe: Recipe, header: str, text: str) -> str:
    """As many of a header's lines as its budget allows, then the text, which is never cut."""
    lines = header.splitlines(keepends=True)
    options = ["".join(lines[:n]).rstrip("\n") + "\n\n" + text for n in range(len(lines), 0, -1)]
    alone, *counts = token_counter(recipe.embedder).full([text, *options])
    fitting = (
        o for o, count in zip(options, counts, strict=True) if count - alone <= recipe.header_tokens
    )
    return next(fitting, text)


def _extract(recipe: Recipe, placement: Placement) -> Compute:
    extractor = _finder(recipe, "extract", placement)

    def compute(texts: pa.Table, work: Work) -> dict[str, Any]:
        inputs = texts["text"].to_pylist()
        if recipe.induces:
            assert isinstance(extractor, InducingExtractor)
            schemas = [Schema(**json.loads(schema)) for schema in texts["context"].to_pylist()]
            found, _ = extractor.extract(inputs, schemas)
        else:
            found, _ = extractor.extract(inputs)
        work.chunks_extracted = len(found)
        rows = [annotate(*pair) for pair in zip(inputs, found, strict=True)]
        return {name: [row[name] for row in rows] for name in ("mentions", "relations")} | _on(
            placement, texts
        )

    return compute


def _induce(recipe: Recipe, placement: Placement) -> Compute:
    extractor = _finder(recipe, "extract", placement)
    assert isinstance(extractor, InducingExtractor)

    def compute(texts: pa.Table, work: Work) -> dict[str, Any]:
        schemas = [dataclasses.asdict(extractor.induce(text)) for text in texts["text"].to_pylist()]
        work.schemas_induced = len(schemas)
        return {"schema": [json.dumps(schema) for schema in schemas]} | _on(placement, texts)

    return compute


def _find_private(recipe: Recipe, placement: Placement) -> Compute:
    extractor = _finder(recipe, "redact", placement)

    def compute(texts: pa.Table, work: Work) -> dict[str, Any]:
        try:
            found, _ = extractor.extract(texts["text"].to_pylist())
        except PluginFailed as error:
            raise RecorpusError(
                f"The redaction model {recipe.settings.redact.model} raised "
                f"{type(error.__cause__).__name__}. Its message may quote raw text, so is withheld."
            ) from None
        work.passages_screened = len(found)
        spans = [[(m.start, m.end, m.type) for m in each.mentions] for each in found]
        return {"spans": spans} | _on(placement, texts)

    return compute


def _finder(recipe: Recipe, group: str, placement: Placement) -> Extractor:
    choice, schema = getattr(recipe.settings, group), recipe.schema(group)
    types = (tuple(schema.entities.items()), tuple(schema.relations.items()))
    if choice.backend == "transformers":  # It takes no schema, so one copy can serve both groups.
        types = ((), ())
    return _extractor(
        *(recipe.models[group], choice.backend, choice.precision, choice.threshold),
        *(types, placement, recipe.vllm_engines),
    )


@functools.lru_cache(2)
def _extractor(
    model: Model,
    backend: str,
    precision: str,
    threshold: float,
    types: Any,
    placement: Placement,
    engines: int,
) -> Extractor:
    schema = Schema(dict(types[0]), dict(types[1]))
    return load_extractor(
        model,
        backend=backend,
        precision=precision,
        threshold=threshold,
        schema=schema,
        engines=engines,
        **vars(placement),
    )


def _on(placement: Placement, texts: pa.Table) -> dict[str, pa.Array]:
    return {"hardware": pa.repeat(_hardware(placement.device), len(texts))}


_hardware = functools.cache(hardware)

STAGES = {
    TEXTS.name: Stage(_keep_texts, Kind.CHUNK | Kind.TITLE | Kind.BODY),
    TERMS.name: Stage(_count_terms, Kind.CHUNK | Kind.TITLE),
    VECTORS.name: Stage(_embed, Kind.CHUNK, "embed"),
    MENTIONS.name: Stage(_extract, Kind.CHUNK, "extract"),
    SCHEMAS.name: Stage(_induce, Kind.BODY, "induce"),
    REDACTIONS.name: Stage(_find_private, 0, "redact"),
}
