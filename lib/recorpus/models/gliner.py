"""The `gliner2` back end: entities and typed relations, to a schema."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from recorpus.errors import UsageError
from recorpus.models.encoder import require_device, require_finite
from recorpus.models.extraction import Extraction, Mention, Schema
from recorpus.models.files import read_json
from recorpus.models.findings import Findings, Link, assemble_windows
from recorpus.models.identity import Model, locate
from recorpus.models.network import dtype_for, enough_memory, loading, on_this_thread
from recorpus.models.windows import Window, text_windows

# Pieces are counted one by one, and may take a few more tokens once they are joined.
_MARGIN = 16


class Gliner:
    """Each window is computed alone: the library pads a batch, which would change bits."""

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
        require_device(precision, device)
        if precision == "int8":
            raise UsageError("The gliner2 back end has no int8. Use fp32.")
        folder = locate(model)
        encoder = read_json(folder / "encoder_config" / "config.json")
        if not encoder:
            raise UsageError(f"The model {model.name} is not a GLiNER2 model.")
        # The library always trusts remote code, so nothing may point at any.
        if "auto_map" in encoder or "auto_map" in read_json(folder / "tokenizer_config.json"):
            raise UsageError(f"The model {model.name} needs code that recorpus never runs.")
        from gliner2 import AutoExtractor

        dtype = dtype_for(precision, device)
        with loading(folder):
            network: Any = AutoExtractor.from_pretrained(str(folder))
        with enough_memory():
            self._network = network.to(device, dtype).eval()
        # The library would read a score of NaN as no mention.
        network.encoder.register_forward_hook(
            lambda _module, _inputs, states: require_finite(model, states[0].float().cpu().numpy())
        )
        self._threshold = threshold
        self._schema = network.create_schema().entities(dict(schema.entities))
        self._schema.relations(dict(schema.relations))
        self._budget = model.max_tokens - self._length(".") - _MARGIN
        self._pool = ThreadPoolExecutor(threads if device == "cpu" else 1)

    def extract(self, texts: Sequence[str]) -> tuple[list[Extraction], int]:
        plans = [text_windows(text, self._count, self._budget) for text in texts]
        passages = [
            text[w.start : w.end] for text, plan in zip(texts, plans, strict=True) for w in plan
        ]
        found = self._pool.map(self._find, passages)
        extractions = [
            assemble_windows(text, plan, found, self._threshold)
            for text, plan in zip(texts, plans, strict=True)
        ]
        return extractions, sum(map(self._length, passages))

    def _find(self, passage: str) -> Findings:
        with on_this_thread():
            result = self._network.extract(
                passage,
                self._schema,
                threshold=self._threshold,
                include_confidence=True,
                include_spans=True,
            )
        return decode(result)

    def _count(self, piece: str) -> int:
        processor = self._network.processor
        words = processor.word_splitter(piece, lower=True)
        return sum(len(processor.tokenizer.tokenize(word)) for word, _, _ in words)

    def _length(self, passage: str) -> int:
        """Of the whole input, which starts with the schema."""
        return len(self._network.processor.transform_record(passage, self._schema).input_ids)


def decode(result: dict[str, Any]) -> Findings:
    mentions = [
        Mention(span["start"], span["end"], kind, span["confidence"])
        for kind, spans in result.get("entities", {}).items()
        for span in spans
    ]
    links = []
    for kind, pairs in result.get("relation_extraction", {}).items():
        for pair in pairs:
            head, tail = pair["head"], pair["tail"]
            # The older span architecture scores only the two ends.
            score = pair.get("confidence", min(head["confidence"], tail["confidence"]))
            ends = Window(head["start"], head["end"]), Window(tail["start"], tail["end"])
            links.append(Link(*ends, kind, score))
    return Findings(mentions, links)
