"""From a sequence's token states to its vector, as the sentence-transformers files prescribe."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recorpus.errors import UsageError
from recorpus.models.files import read_json
from recorpus.models.weights import Weights

Step = Callable[[np.ndarray], np.ndarray]

# Each mode's flag in older files, in the order that several modes are joined in.
_MODE_FLAGS = {
    "cls": "pooling_mode_cls_token",
    "max": "pooling_mode_max_tokens",
    "mean": "pooling_mode_mean_tokens",
    "mean_sqrt_len_tokens": "pooling_mode_mean_sqrt_len_tokens",
    "weightedmean": "pooling_mode_weightedmean_tokens",
    "lasttoken": "pooling_mode_lasttoken",
}
_ACTIVATIONS: dict[str, Step] = {
    "Identity": lambda x: x,
    "Tanh": np.tanh,
    "ReLU": lambda x: np.maximum(x, 0),
    "Sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
}


@dataclass(frozen=True)
class Pooling:
    modes: tuple[str, ...] = ("mean",)
    include_prompt: bool = True
    skip: int = 0
    """Leading tokens that take no part."""

    def shares(self, mode: str, length: int) -> np.ndarray:
        """Each token's weight. `max` is taken over those that have one, and the rest are sums."""
        skip = min(self.skip, length - 1)
        shares = np.zeros(length, np.float32)
        match mode:
            case "cls":
                shares[skip] = 1
            case "lasttoken":
                shares[-1] = 1
            case "weightedmean":
                shares[skip:] = np.arange(skip + 1, length + 1)
                shares /= shares.sum()
            case "mean_sqrt_len_tokens":
                shares[skip:] = (length - skip) ** -0.5
            case _:
                shares[skip:] = 1 / (length - skip)
        return shares

    def pool(self, states: np.ndarray) -> np.ndarray:
        parts = []
        for mode in self.modes:
            shares = self.shares(mode, len(states))
            if mode == "max":
                parts.append(states[shares > 0].max(axis=0))
            else:
                parts.append((states * shares[:, None]).sum(axis=0))
        return np.concatenate(parts)


def read_pooling(folder: Path) -> Pooling:
    """A model with no pooling file is averaged, as sentence-transformers does."""
    for kind, path in _modules(folder):
        if kind == "Pooling":
            config = read_json(path / "config.json")
            flagged = [mode for mode, flag in _MODE_FLAGS.items() if config.get(flag)]
            stated = config.get("pooling_mode") or flagged
            modes = (stated,) if isinstance(stated, str) else tuple(stated)
            if not modes or not _MODE_FLAGS.keys() >= set(modes):
                raise UsageError(f"{path / 'config.json'} names no pooling mode that is supported.")
            return Pooling(modes, config.get("include_prompt", True))
    return Pooling()


def read_steps(folder: Path) -> list[Step]:
    """What follows pooling. Each step treats the rows of a matrix one by one."""
    return [
        _dense(path) if kind == "Dense" else _normalise
        for kind, path in _modules(folder)
        if kind in ("Dense", "Normalize")
    ]


def _modules(folder: Path) -> list[tuple[str, Path]]:
    listed = read_json(folder / "modules.json")
    return [(module["type"].rpartition(".")[2], folder / module["path"]) for module in listed]


def _dense(folder: Path) -> Step:
    config = read_json(folder / "config.json")
    name = config.get("activation_function", "Tanh").rpartition(".")[2]
    if name not in _ACTIVATIONS or config.get("use_residual"):
        raise UsageError(f"The kind of Dense module in {folder} is not supported.")
    weights = Weights(folder)
    matrix = weights.get("linear.weight").copy()
    bias = weights.get("linear.bias") if "linear.bias" in weights else np.float32(0)
    # BLAS picks its order of summation by the batch's shape and the number of threads.
    return lambda rows: _ACTIVATIONS[name](
        np.stack([np.einsum("oi,i->o", matrix, row) for row in rows]) + bias
    )


def _normalise(rows: np.ndarray) -> np.ndarray:
    norms: np.ndarray = np.sqrt(np.square(rows).sum(axis=1, keepdims=True))
    return np.asarray(rows / norms.clip(min=1e-12))
