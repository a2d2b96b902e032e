"""Texts to vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from recorpus.models.encoder import Encoder, load_encoder, require_finite
from recorpus.models.identity import Model, locate
from recorpus.models.plugged import PluggedEmbedder
from recorpus.models.pooling import Pooling, read_pooling, read_steps
from recorpus.models.tokens import load_tokenizer, model_inputs
from recorpus.models.vllm_encoder import VllmEncoder

EMBED_RULES = 1


class Embedder:
    """A text's vector has the same bits whatever it is embedded with. Threads may share one."""

    def __init__(self, model: Model, folder: Path, encoder: Encoder) -> None:
        self._model, self._encoder = model, encoder
        self._tokenizer = load_tokenizer(folder)
        self._pooling, self._steps = read_pooling(folder), read_steps(folder)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> tuple[np.ndarray, int]:
        """A float32 row for each text, and the number of tokens that the model was fed."""
        if not texts:
            return self.embed(["width"])[0][:0], 0
        prompt = self._model.query_prompt if query else self._model.document_prompt
        fed = 0

        def sequences() -> Iterator[list[int]]:
            nonlocal fed
            for ids in model_inputs(self._tokenizer, prompt, texts, self._model.max_tokens):
                fed += len(ids)
                # A tokenizer that adds no special tokens leaves nothing of an empty text.
                yield ids or [0]

        vectors = np.stack(self._encoder.encode(sequences(), self._pooling_after(prompt)))
        require_finite(self._model, vectors)
        for step in self._steps:
            vectors = step(vectors)
            require_finite(self._model, vectors)
        return vectors, fed

    def _pooling_after(self, prompt: str) -> Pooling:
        if self._pooling.include_prompt or not prompt:
            return self._pooling
        encoding = self._tokenizer.encode(prompt)
        return replace(self._pooling, skip=len(encoding) - encoding.special_tokens_mask[-1])


def load_embedder(
    model: Model,
    *,
    precision: str,
    device: str,
    threads: int,
    longest: int,
    backend: str = "transformers",
    engines: int = 1,
) -> Embedder | PluggedEmbedder:
    """`longest` is the usual limit of an input, and `engines` how many of vLLM share the device.

    Like `threads`, they change no result.
    """
    if model.plugin:
        return PluggedEmbedder(model, device, threads)
    folder = locate(model)
    if backend == "vllm":
        engine = VllmEncoder(
            model, folder, precision=precision, device=device, longest=longest, engines=engines
        )
        return Embedder(model, folder, engine)
    encoder = load_encoder(
        folder,
        precision=precision,
        device=device,
        threads=threads,
        longest=min(longest, model.max_tokens),
        rows=1 if read_pooling(folder) == Pooling(("cls",)) else None,
    )
    return Embedder(model, folder, encoder)
