"""The `transformers` back end: token classification on the embedder's forward pass."""

from collections.abc import Iterator, Sequence

import numpy as np

from recorpus.errors import UsageError
from recorpus.models.encoder import load_encoder, require_finite
from recorpus.models.extraction import Extraction, Schema
from recorpus.models.files import read_json
from recorpus.models.findings import assemble
from recorpus.models.identity import Model, locate
from recorpus.models.tags import mentions
from recorpus.models.tokens import load_tokenizer
from recorpus.models.windows import Window, slide


class Tagger:
    """The types are the model's own labels, so the schema plays no part."""

    def __init__(
        self,
        model: Model,
        *,
        precision: str,
        device: str,
        threads: int,
        threshold: float,
        schema: Schema,
    ) -> None:
        folder = locate(model)
        config = read_json(folder / "config.json")
        if not any("TokenClassification" in name for name in config.get("architectures") or []):
            raise UsageError(
                f"The model {model.name} is not a token classifier, which the transformers "
                "back end of extraction needs."
            )
        self._model, self._threshold = model, threshold
        names = config.get("id2label") or {"0": "O", "1": "entity"}
        self._labels = [names[index] for index in sorted(names, key=int)]
        self._tokenizer = load_tokenizer(folder)
        sample = self._tokenizer.encode("a")
        inner = [at for at, sequence in enumerate(sample.sequence_ids) if sequence is not None]
        self._opening, self._closing = sample.ids[: inner[0]], sample.ids[inner[-1] + 1 :]
        # How long chunks are is not known here, so only the usual kernels are prepared.
        self._encoder = load_encoder(
            folder, precision=precision, device=device, threads=threads, longest=1, labels=True
        )

    def extract(self, texts: Sequence[str]) -> tuple[list[Extraction], int]:
        encodings = self._tokenizer.encode_batch(list(texts), add_special_tokens=False)
        budget = self._model.max_tokens - len(self._opening) - len(self._closing)
        plans = [slide([1] * len(encoding), budget) for encoding in encodings]
        sequences = [
            self._opening + ids[window.start : window.end] + self._closing
            for ids, windows in zip((encoding.ids for encoding in encodings), plans, strict=True)
            for window in windows
        ]
        outputs = iter(self._encoder.encode(sequences, None))
        extractions = []
        for text, encoding, windows in zip(texts, encodings, plans, strict=True):
            logits = self._join(windows, outputs, len(encoding))
            found = mentions(text, encoding.offsets, logits, self._labels)
            extractions.append(assemble(text, found, (), self._threshold))
        return extractions, sum(map(len, sequences))

    def _join(self, windows: list[Window], outputs: Iterator[np.ndarray], size: int) -> np.ndarray:
        """A token that two windows hold takes its logits from the one where it lies deeper."""
        logits = np.empty((size, len(self._labels)), np.float32)
        covered = 0
        for window in windows:
            rows = next(outputs)[len(self._opening) :]
            start = (window.start + covered) // 2
            logits[start : window.end] = rows[start - window.start : window.end - window.start]
            covered = window.end
        require_finite(self._model, logits)
        return logits
