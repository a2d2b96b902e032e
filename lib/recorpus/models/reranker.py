"""A cross-encoder, which reads a query and a text together and scores how well they fit."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from recorpus.errors import UsageError
from recorpus.models import files
from recorpus.models.bert import Bert
from recorpus.models.encoder import has_graph, require_finite
from recorpus.models.graph import Graph
from recorpus.models.identity import Model, identify, locate
from recorpus.models.modernbert import ModernBert
from recorpus.models.tokens import load_tokenizer
from recorpus.models.weights import Weights

if TYPE_CHECKING:
    from tokenizers import Encoding

DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

# What each family makes of its first token: a layer, an activation and a last layer.
_HEADS = {
    "bert": ("pooler.dense", "Tanh", "classifier"),
    "distilbert": ("pre_classifier", "Relu", "classifier"),
}
_ROBERTA_HEAD = ("classifier.dense", "Tanh", "classifier.out_proj")


class Reranker:
    """A pair's score does not depend on the other texts. Threads may share one."""

    def __init__(self, name: str, *, threads: int, int8: bool = False) -> None:
        self._model, self._threads = _identified(name), threads
        folder = locate(self._model)
        self._forward = _forward(name, folder, int8)
        self._tokenizer = load_tokenizer(folder)
        self._room = self._model.max_tokens - self._tokenizer.num_special_tokens_to_add(True)

    def scores(self, query: str, texts: Sequence[str]) -> NDArray[np.float64]:
        """Logits. A query gets at most half of the model's window, and loses what is past that.

        A text that does not fit beside it is read in overlapping parts, and its best part counts.
        """
        asked = self._tokenizer.encode(query, add_special_tokens=False)
        if len(asked) > (half := self._room // 2):
            # Cut as text, or the library would pair each part of it with each part of a text.
            start = query[: asked.offsets[half][0]]
            asked = self._tokenizer.encode(start, add_special_tokens=False)
            asked.truncate(half)
        room = self._room - len(asked)

        def score(text: str) -> float:
            whole = self._tokenizer.encode(text, add_special_tokens=False)
            whole.truncate(room, stride=room // 4)
            parts = (whole, *whole.overflowing)
            return max(self._forward(self._tokenizer.post_process(asked, part)) for part in parts)

        with ThreadPoolExecutor(self._threads) as pool:
            scores = np.fromiter(pool.map(score, texts), np.float64, len(texts))
        require_finite(self._model, scores)
        return scores


def _identified(name: str) -> Model:
    """A model that is on this machine needs no network."""
    try:
        return identify(name, download=False)
    except UsageError:
        return identify(name)


def _forward(name: str, folder: Path, int8: bool) -> Callable[["Encoding"], float]:
    config: dict[str, Any] = files.read_json(folder / "config.json")
    scores = any("ForSequenceClassification" in kind for kind in config.get("architectures", []))
    if not scores or len(config.get("id2label", ())) != 1:
        raise UsageError(
            f"The model {name} cannot rerank: it does not give a pair of texts one score. "
            f"Use a cross-encoder, such as {DEFAULT_RERANKER}."
        )
    if not has_graph(folder, config):
        raise UsageError(
            f"The model {name} cannot rerank: that needs a BERT, DistilBERT, RoBERTa or ModernBERT "
            "model with safetensors weights."
        )
    graph = Graph(Weights(folder), int8=int8)
    if config["model_type"] == "modernbert":
        averages = config.get("classifier_pooling") == "mean"
        modern = ModernBert(graph, config, labels=False, rows=None if averages else 1)
        session = graph.session(modern.classify(graph.op("ReduceMean", modern.output, [1])))
        return lambda pair: float(session.run(None, modern.inputs(np.array(pair.ids)))[0].item())

    bert = Bert(graph, config, labels=False, rows=1)
    first, activation, last = _HEADS.get(config["model_type"], _ROBERTA_HEAD)
    pooled = graph.op(activation, graph.linear(bert.output, first, exact=True))
    session = graph.session(graph.linear(pooled, last, exact=True))
    has_types = config.get("type_vocab_size", 1) > 1

    def forward(pair: "Encoding") -> float:
        feed = bert.inputs(np.array(pair.ids), np.array(pair.type_ids) if has_types else None)
        return float(session.run(None, feed)[0].item())

    return forward
