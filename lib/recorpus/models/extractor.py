"""Texts to mentions and relations, by any back end."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Protocol, runtime_checkable

from recorpus.errors import UsageError
from recorpus.models.extraction import DEFAULT_SCHEMA, Extraction, Mention, Relation, Schema
from recorpus.models.identity import Model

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
    "require_backend",
]

EXTRACT_RULES = 1

# Each back end is named for its library: its module here, its class, and how to get the library.
BACKENDS = {
    "transformers": ("tagger", "Tagger", "pip install transformers"),
    "gliner2": ("gliner", "Gliner", "pip install 'recorpus[gliner2]'"),
    "vllm": ("generator", "Generator", "pip install vllm, in an environment of its own"),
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


def require_backend(backend: str) -> None:
    """Fails if this machine cannot run the back end. Imports nothing."""
    if backend not in BACKENDS:
        raise UsageError(f"Unknown back end {backend!r}. Use one of {', '.join(BACKENDS)}.")
    if find_spec(backend) is None:
        raise UsageError(f"The {backend} back end is not installed: {BACKENDS[backend][2]}.")


def load_extractor(
    model: Model,
    *,
    backend: str,
    precision: str,
    device: str,
    threads: int,
    threshold: float,
    schema: Schema,
) -> Extractor:
    require_backend(backend)
    module, name, _ = BACKENDS[backend]
    extractor: Extractor = getattr(import_module(f"recorpus.models.{module}"), name)(
        model,
        precision=precision,
        device=device,
        threads=threads,
        threshold=threshold,
        schema=schema,
    )
    return extractor
