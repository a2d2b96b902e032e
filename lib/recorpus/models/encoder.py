"""The batch-invariant forward pass that embedders and token classifiers share."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from recorpus.errors import RecorpusError, UsageError
from recorpus.models import files
from recorpus.models.devices import cache_folder, gpu_count
from recorpus.models.identity import Model
from recorpus.models.pooling import Pooling

PRECISIONS = ("fp32", "bf16", "fp16", "int8")

_FAMILIES = {"bert", "distilbert", "roberta", "xlm-roberta", "camembert", "modernbert"}
_ACTIVATION_KEYS = ("activation", "hidden_act", "hidden_activation", "classifier_activation")
_ACTIVATIONS = {"gelu", "gelu_new", "gelu_pytorch_tanh", "silu", "relu"}

Forward = Callable[[np.ndarray], np.ndarray]
"""From one sequence's token ids to a float32 row for each token."""


class Encoder(Protocol):
    def encode(self, sequences: Iterable[list[int]], pooling: Pooling | None) -> list[np.ndarray]:
        """For each sequence its pooled vector or, with no pooling, a row for each token."""


class OneAtATime:
    """Each sequence is computed alone on one thread, so nothing else can touch its bits."""

    def __init__(self, forward: Forward, threads: int) -> None:
        self._forward = forward
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="encoder")

    def encode(self, sequences: Iterable[list[int]], pooling: Pooling | None) -> list[np.ndarray]:
        def one(ids: list[int]) -> np.ndarray:
            states = self._forward(np.array(ids, np.int64))
            return pooling.pool(states) if pooling else states

        # With the longest first, the threads finish together.
        ranked = sorted(enumerate(sequences), key=lambda item: -len(item[1]))
        results = self._pool.map(one, [ids for _, ids in ranked])
        by_index = {index: result for (index, _), result in zip(ranked, results, strict=True)}
        return [by_index[index] for index in range(len(ranked))]


def load_encoder(
    folder: Path,
    *,
    precision: str,
    device: str,
    threads: int,
    longest: int,
    labels: bool = False,
    rows: int | None = None,
) -> Encoder:
    """Picks the fastest way for this model and device, and never by the size of the work.

    With `labels` a token's row holds its logits, and otherwise its last hidden state. `rows` says
    that only so many leading tokens will be looked at. Kernels for inputs of up to `longest`
    tokens are prepared now, and others when first needed.
    """
    require_device(precision, device)
    config = files.read_json(folder / "config.json")
    if device == "cpu" and has_graph(folder, config):
        return OneAtATime(
            _graph_forward(folder, config, precision == "int8", labels, rows), threads
        )
    if precision == "int8":
        raise UsageError(
            "Precision int8 needs a BERT, DistilBERT, RoBERTa or ModernBERT model with "
            "safetensors weights. Use fp32 for this one."
        )
    # By default compiled kernels go to the temporary folder, which a restart empties.
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(cache_folder() / "kernels"))
    from recorpus.models import network, packed

    dtype = network.dtype_for(precision, device)
    if device == "cuda" and is_standard(config) and packed.has_kernel(config, dtype):
        return packed.load(folder, dtype, device, labels=labels, longest=longest)
    forward = network.plain_forward(folder, dtype, device, labels=labels)
    return OneAtATime(forward, threads if device == "cpu" else 1)


def require_device(precision: str, device: str) -> None:
    if precision not in PRECISIONS:
        raise UsageError(f"Unknown precision {precision!r}. Use one of {', '.join(PRECISIONS)}.")
    if device not in ("cpu", "cuda"):
        raise UsageError(f"Unknown device {device!r}. Use cpu or cuda.")
    if device == "cuda" and precision == "int8":
        raise UsageError("Precision int8 runs only on a CPU. Use bf16 on a GPU.")
    if device == "cuda" and not gpu_count():
        raise UsageError("The device is cuda, but this machine has no usable GPU.")


def require_finite(model: Model, values: np.ndarray) -> None:
    if not np.isfinite(values).all():
        raise RecorpusError(
            f"The model {model.name} produced NaN or infinity. If the precision is fp16, which "
            "can overflow, use bf16 or fp32. Otherwise its weights are damaged."
        )


def has_graph(folder: Path, config: dict[str, Any]) -> bool:
    """Whether the model can run on ONNX Runtime, straight from its weights."""
    return is_standard(config) and any(folder.glob("model*.safetensors"))


def is_standard(config: dict[str, Any]) -> bool:
    """Whether the model is of a known family, with none of its rare variations."""
    rotations = (config.get("rope_parameters") or {}).values()
    return (
        config.get("model_type") in _FAMILIES
        and not config.get("is_decoder")
        and not config.get("rope_scaling")
        and all(isinstance(r, dict) and r.get("rope_type") in (None, "default") for r in rotations)
        and all(config.get(key, "gelu") in _ACTIVATIONS for key in _ACTIVATION_KEYS)
    )


def _graph_forward(
    folder: Path, config: dict[str, Any], int8: bool, labels: bool, rows: int | None
) -> Forward:
    from recorpus.models.bert import Bert
    from recorpus.models.graph import Graph
    from recorpus.models.modernbert import ModernBert
    from recorpus.models.weights import Weights

    graph = Graph(Weights(folder), int8=int8)
    family = ModernBert if config["model_type"] == "modernbert" else Bert
    network = family(graph, config, labels=labels, rows=rows)
    session = graph.session(network.output)
    return lambda ids: np.asarray(session.run(None, network.inputs(ids))[0][0])
