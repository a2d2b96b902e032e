"""Embedders and extractors that other packages add, held to the promises of the built-in ones."""

import re
import threading
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from recorpus import plugins
from recorpus.models.extraction import Extraction, Mention, Relation
from recorpus.models.findings import Link, assemble
from recorpus.models.identity import Kind, Model, pinned_plugin
from recorpus.models.tokens import TokenCounter
from recorpus.models.windows import Window
from recorpus.plugins import is_list

_TYPE = re.compile(r"[A-Za-z0-9_-]+")


class EmbedderPlugin(Protocol):
    """The class that an entry point in `recorpus.embedders` names. Values go on the class."""

    @property
    def fingerprint(self) -> str: ...
    @property
    def dimensions(self) -> int: ...
    @property
    def max_tokens(self) -> int: ...

    def __init__(self, *, device: str, threads: int) -> None: ...

    def embed(self, texts: list[str], *, query: bool) -> ArrayLike:
        """A row for each text, with the same bits whatever other texts come with it."""


class ExtractorPlugin(Protocol):
    """The class that an entry point in `recorpus.extractors` names. Values go on the class."""

    @property
    def fingerprint(self) -> str: ...

    def __init__(self, *, device: str, threads: int) -> None: ...

    def extract(self, texts: list[str]) -> Sequence[Extraction]:
        """One for each text, the same whatever other texts come with it."""


def counter_for(model: Model | None) -> TokenCounter:
    """A plug-in that names no tokenizer has its text counted in words and punctuation."""
    return TokenCounter(model if model and model.tokenizer_digest else None)


class _Plugged:
    def __init__(self, model: Model, kind: Kind, device: str, threads: int) -> None:
        assert model.plugin
        self._model, self._name, plugin = model, model.plugin, pinned_plugin(model, kind)
        self._one_at_a_time = threading.Lock()
        with plugins.blaming(self._name, "start"):
            self._plugin = plugin(device=device, threads=threads)

    def _call(self, method: str, texts: list[str], **options: object) -> Any:
        with self._one_at_a_time, plugins.blaming(self._name, method):
            return getattr(self._plugin, method)(texts, **options)


class PluggedEmbedder(_Plugged):
    def __init__(self, model: Model, device: str, threads: int) -> None:
        super().__init__(model, "embedders", device, threads)
        self._counter = counter_for(model)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> tuple[np.ndarray, int]:
        shape = (len(texts), self._plugin.dimensions)
        if not texts:
            return np.empty(shape, np.float32), 0
        prompt = self._model.query_prompt if query else self._model.document_prompt
        found = self._call("embed", [prompt + text for text in texts], query=query)
        try:
            vectors = np.array(found, np.float32, order="C")
        except (TypeError, ValueError, RuntimeError):
            raise plugins.wrong_output(
                self._name, "something that is no array of numbers"
            ) from None
        if vectors.shape != shape:
            raise plugins.wrong_output(self._name, f"the shape {vectors.shape}, not {shape}")
        if not np.isfinite(vectors).all():
            raise plugins.wrong_output(self._name, "NaN or infinity")
        return vectors, sum(self._counter.full(texts))


class PluggedExtractor(_Plugged):
    def __init__(self, model: Model, device: str, threads: int, threshold: float) -> None:
        super().__init__(model, "extractors", device, threads)
        self._threshold = threshold

    def extract(self, texts: Sequence[str]) -> tuple[list[Extraction], int]:
        found = self._call("extract", list(texts)) if texts else []
        if not (is_list(found, Extraction) and len(found) == len(texts)):
            raise plugins.wrong_output(self._name, "no list with one recorpus.Extraction a text")
        return [self._tidied(*pair) for pair in zip(texts, found, strict=True)], 0

    def _tidied(self, text: str, found: Extraction) -> Extraction:
        if problem := _problem(text, found):
            raise plugins.wrong_output(self._name, problem)
        mentions = [Mention(int(m.start), int(m.end), m.type, m.score) for m in found.mentions]
        spans = [Window(mention.start, mention.end) for mention in mentions]
        links = [Link(spans[r.head], spans[r.tail], r.type, r.score) for r in found.relations]
        return assemble(text, mentions, links, self._threshold)


def _problem(text: str, found: Extraction) -> str | None:
    mentions, relations = found.mentions, found.relations
    if not (is_list(mentions, Mention) and is_list(relations, Relation)):
        return "an Extraction that does not hold lists of Mention and Relation"
    if not all(_below(m.end, len(text) + 1) and _below(m.start, m.end) for m in mentions):
        return "a Mention whose `start` and `end` mark no characters of its text"
    if not all(_below(end, len(mentions)) for r in relations for end in (r.head, r.tail)):
        return "a Relation whose `head` or `tail` is no index into the mentions"
    both: list[Any] = [*mentions, *relations]
    if not all(isinstance(each.type, str) and _TYPE.fullmatch(each.type) for each in both):
        return "a `type` that is not made of letters, digits, _ and -"
    if not all(isinstance(each.score, Real) and 0 <= float(each.score) <= 1 for each in both):
        return "a `score` that is not a number from 0 to 1"
    return None


def _below(value: object, limit: int) -> bool:
    return isinstance(value, Integral) and 0 <= int(value) < limit
