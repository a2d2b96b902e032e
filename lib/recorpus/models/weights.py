"""A model's weights, read from safetensors files without torch."""

import json
import mmap
from pathlib import Path

import numpy as np

from recorpus.errors import UsageError

# numpy has no bfloat16, which is the upper half of a float32.
_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_TASK_PREFIXES = ("bert.", "distilbert.", "roberta.", "model.")


class Weights:
    """Tensors are mapped, not read: of a large vocabulary only the rows in use take memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tensors: dict[str, np.ndarray] = {}
        for path in sorted(folder.glob("model*.safetensors")):
            try:
                self._map(path)
            except (OSError, ValueError) as error:
                raise UsageError(f"Cannot read the weights in {path}: {error}") from error

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def get(self, name: str, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """A tensor, or some of its rows, as float32."""
        values: np.ndarray = self._stored(name)[rows]
        if values.dtype == np.uint16:
            values = np.left_shift(values, 16, dtype=np.uint32).view(np.float32)
        return values.astype(np.float32, copy=False)

    def shape(self, name: str) -> tuple[int, ...]:
        return self._stored(name).shape

    def _stored(self, name: str) -> np.ndarray:
        if name not in self._tensors:
            raise UsageError(f"The model in {self._folder} has no weights for {name}.")
        return self._tensors[name]

    def _map(self, path: Path) -> None:
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        start = 8 + int.from_bytes(data[:8], "little")
        for name, entry in json.loads(data[8:start]).items():
            if dtype := _DTYPES.get(entry.get("dtype")):
                count, offset = int(np.prod(entry["shape"])), start + entry["data_offsets"][0]
                tensor = np.frombuffer(data, dtype, count, offset).reshape(entry["shape"])
                self._tensors[_plain(name)] = tensor


def _plain(name: str) -> str:
    """The name that a current checkpoint of the bare encoder gives a tensor."""
    if name.startswith(_TASK_PREFIXES):
        name = name.partition(".")[2]
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")
