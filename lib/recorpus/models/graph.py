"""Builds an ONNX Runtime session from the operations that encoders are made of.

A value is the name of a tensor. Token states have the shape [1, tokens, width].
"""

import os
from typing import Any

import numpy as np

from recorpus.models import onnx_format
from recorpus.models.devices import has_exact_signed_bytes
from recorpus.models.weights import Weights

_FUSED = "com.microsoft"
_OPSETS = {"": 21, _FUSED: 1}
_SMALL = 1024
_TINY = np.array([1e-12], np.float32)

Operand = str | np.ndarray | list[int]


class Graph:
    def __init__(self, weights: Weights, *, int8: bool) -> None:
        self.weights = weights
        self._int8 = int8
        self._nodes: list[bytes] = []
        self._inputs: dict[str, bytes] = {}
        self._constants: dict[str, np.ndarray] = {}

    def input(self, name: str, dtype: type = np.float32) -> str:
        self._inputs[name] = onnx_format.variable(name, dtype)
        return name

    def op(self, kind: str, *inputs: Operand, **attributes: float) -> str:
        return self._node(kind, "", inputs, attributes)

    def fused(self, kind: str, *inputs: Operand, **attributes: float) -> str:
        """One of ONNX Runtime's own operations."""
        return self._node(kind, _FUSED, inputs, attributes)

    def head(self, x: str, rows: int | None) -> str:
        """The first tokens, or all of them."""
        return x if rows is None else self.op("Slice", x, [0], [rows], [1])

    def norm(self, x: str, name: str, epsilon: float) -> str:
        scale = self.weights.get(f"{name}.weight")
        return self.op("LayerNormalization", x, scale, *self._bias(name), epsilon=float(epsilon))

    def activate(self, x: str, name: str) -> str:
        match name:
            case "gelu":
                return self.fused("Gelu", x)
            case "gelu_new" | "gelu_pytorch_tanh":
                return self.fused("FastGelu", x)
            case "silu":
                return self.fused("QuickGelu", x, alpha=1.0)
            case "relu":
                return self.op("Relu", x)
        raise KeyError(name)

    def linear(self, x: str, name: str, part: int = 0, of: int = 1, *, exact: bool = False) -> str:
        """A linear layer, or one of the equal parts that a checkpoint stores as one."""
        size = self.weights.shape(f"{name}.weight")[0] // of
        rows = slice(part * size, (part + 1) * size)
        matrix, bias = self.weights.get(f"{name}.weight", rows), self._bias(name, rows)
        if exact or not self._int8:
            product = self.fused("FusedMatMul", x, matrix, transB=1)
        elif matrix.shape[1] <= size:
            return self._quantised(x, matrix, *bias)
        else:
            # In the wide middle of a feed-forward block a few tokens have huge values, which would
            # leave the others no levels. So here each token gets a scale of its own.
            lowest = self.op("Neg", self.op("ReduceMin", x, [-1]))
            peak = self.op("Max", self.op("ReduceMax", x, [-1]), lowest, _TINY)
            product = self.op("Mul", self._quantised(self.op("Div", x, peak), matrix), peak)
        return self.op("Add", product, *bias) if bias else product

    def session(self, output: str) -> Any:
        """A session that computes on the calling thread alone, for any number of callers."""
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        constants, self._constants = self._constants, {}
        # A serialised graph cannot hold more than 2 GB, and would be one more copy.
        large = {name: x for name, x in constants.items() if x.size > _SMALL}
        model = onnx_format.model(
            self._nodes,
            [onnx_format.tensor(name, x, external=name in large) for name, x in constants.items()],
            self._inputs.values(),
            onnx_format.variable(output, np.float32),
            _OPSETS,
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        # The graph is already fused, and so stays the same whatever the runtime's version.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(x) for x in large.values()]
        options.add_external_initializers(list(large), values)
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        # Otherwise a failed call is retried in a new session, with a message on standard output.
        session.disable_fallback()
        return session

    def _quantised(self, x: str, matrix: np.ndarray, *bias: np.ndarray) -> str:
        """Inputs are scaled by the range of their own sequence, so no calibration is involved."""
        scale = np.abs(matrix).max(axis=1).clip(min=_TINY) / 127
        levels = np.rint(matrix / scale[:, None]).astype(np.int8).T
        zero: Operand = ""
        if not has_exact_signed_bytes():
            levels, zero = levels.view(np.uint8) ^ 128, np.full(len(scale), 128, np.uint8)
        return self.fused("DynamicQuantizeMatMul", x, levels, scale, zero, *bias)

    def _bias(self, name: str, rows: slice = slice(None)) -> list[np.ndarray]:
        return [self.weights.get(f"{name}.bias", rows)] if f"{name}.bias" in self.weights else []

    def _node(
        self, kind: str, domain: str, inputs: tuple[Operand, ...], attributes: dict[str, float]
    ) -> str:
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(onnx_format.node(kind, domain, names, output, attributes))
        return output

    def _constant(self, value: np.ndarray | list[int]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants[name] = np.ascontiguousarray(value)
        return name
