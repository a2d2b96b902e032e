"""Builds an ONNX Runtime session from the operations that encoders are made of.

A value is the name of a tensor. Token states have the shape [1, tokens, width].
"""

import os
from typing import Any

import numpy as np

# Read when the runtime is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime
from onnx import TensorProto, helper

from recorpus.models.weights import Weights

_FUSED = "com.microsoft"
_OPSETS = {"": 21, _FUSED: 1}
_IR_VERSION = 10
_SMALL = 1024


class Graph:
    def __init__(self, weights: Weights, *, int8: bool) -> None:
        self.weights = weights
        self._int8 = int8
        self._nodes: list[Any] = []
        self._inputs: dict[str, Any] = {}
        self._constants: dict[str, np.ndarray] = {}

    def input(self, name: str, dtype: type = np.float32) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs[name] = helper.make_tensor_value_info(name, kind, None)
        return name

    def op(self, kind: str, *inputs: str | np.ndarray | list[int], **attributes: Any) -> str:
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def fused(self, kind: str, *inputs: str | np.ndarray | list[int], **attributes: Any) -> str:
        return self.op(kind, *inputs, domain=_FUSED, **attributes)

    def head(self, x: str, rows: int | None) -> str:
        """The first tokens, or all of them."""
        return x if rows is None else self.op("Slice", x, [0], [rows], [1])

    def norm(self, x: str, name: str, epsilon: float) -> str:
        scale = self.weights.get(f"{name}.weight")
        return self.op("LayerNormalization", x, scale, *self._bias(name), epsilon=epsilon)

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
        if self._int8 and not exact:
            return self._quantised(x, matrix, bias)
        product = self.fused("FusedMatMul", x, matrix, transB=1)
        return self.op("Add", product, *bias) if bias else product

    def session(self, output: str) -> onnxruntime.InferenceSession:
        """A session that computes on the calling thread alone, for any number of callers."""
        large = {name: x for name, x in self._constants.items() if x.size > _SMALL}
        tensors = [_tensor(name, x, held=name not in large) for name, x in self._constants.items()]
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        inputs = list(self._inputs.values())
        model = helper.make_model(
            helper.make_graph(self._nodes, "encoder", inputs, [result], tensors),
            opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
            ir_version=_IR_VERSION,
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        # The graph is already fused by hand, and so stays the same whatever the runtime's version.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(x) for x in large.values()]
        options.add_external_initializers(list(large), values)
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )

    def _quantised(self, x: str, matrix: np.ndarray, bias: list[np.ndarray]) -> str:
        scale = np.abs(matrix).max(axis=1).clip(min=1e-12) / 127
        levels = np.rint(matrix / scale[:, None]).astype(np.int8)
        return self.fused("DynamicQuantizeMatMul", x, levels.T, scale, "", *bias)

    def _bias(self, name: str, rows: slice = slice(None)) -> list[np.ndarray]:
        return [self.weights.get(f"{name}.bias", rows)] if f"{name}.bias" in self.weights else []

    def _constant(self, value: np.ndarray | list[int]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants[name] = np.ascontiguousarray(value)
        return name


def _tensor(name: str, value: np.ndarray, *, held: bool) -> TensorProto:
    """Large tensors reach the runtime beside the graph, which could not hold more than 2 GB."""
    kind = helper.np_dtype_to_tensor_dtype(value.dtype)
    tensor = TensorProto(name=name, data_type=kind, dims=value.shape)
    if held:
        tensor.raw_data = value.tobytes()
    else:
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="memory")
    return tensor
