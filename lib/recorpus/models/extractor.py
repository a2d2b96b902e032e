"""Texts to mentions and relations, by any back end."""

from collections.abc import Sequence
from importlib import import_module
from typing import Protocol, runtime_checkable

from recorpus.models.backends import require_backend
from recorpus.models.extraction import DEFAULT_SCHEMA, Extraction, Mention, Relation, Schema
from recorpus.models.identity import Model
from recorpus.models.plugged import PluggedExtractor

__all__ = [
    "BACKENDS",
    "DEFAULT_SCHEMA",
    "EXTRACT_RULES",
    "Extraction",
    "Extractor",
    "InducingExtractor",
    "Mention",
    "Relation",
    "Schema",
    "load_extractor",
]

EXTRACT_RULES = 1

# Each back end's module here, and its class.
BACKENDS = {
    "transformers": ("tagger", "Tagger"),
    "gliner2": ("gliner", "Gliner"),
    "vllm": ("generator", "Generator"),
}


class Extractor(Protocol):
    def extract(self, texts: Sequence[str]) -> tuple[list[Extraction], int]:
        """What each text holds, and the number of tokens that the model was fed."""


@runtime_checkable
class InducingExtractor(Extractor, Protocol):
    def extract(
        self, texts: Sequence[str], schemas: Sequence[Schema] | None = None
    ) -> tuple[list[Extraction], int]:
        """With `schemas`, each text is searched for the types of its own."""

    def induce(self, text: str) -> Schema:
        """The types that suit a document."""


def load_extractor(
    model: Model,
    *,
    backend: str,
    precision: str,
    device: str,
    threads: int,
    threshold: float,
    schema: Schema,
    engines: int = 1,
) -> Extractor:
    """`engines` is how many vLLM engines share the device."""
    if model.plugin:
        return PluggedExtractor(model, device, threads, threshold)
    require_backend(backend)
    module, name = BACKENDS[backend]
    extractor: Extractor = getattr(import_module(f"recorpus.models.{module}"), name)(
        model,
        precision=precision,
        device=device,
        threads=threads,
        threshold=threshold,
        schema=schema,
        **({"engines": engines} if backend == "vllm" else {}),
    )
    return extractor
