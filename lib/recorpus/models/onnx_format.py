"""Writes the few ONNX messages that a graph needs.

The `onnx` package would do it too, but importing it takes longer than loading a model. Field
numbers are those of `onnx.proto`, which never change.
"""

import struct
from collections.abc import Iterable, Mapping

import numpy as np

_IR_VERSION = 10
_ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int64": 7}
_FLOAT_ATTRIBUTE, _INT_ATTRIBUTE = 1, 2
_EXTERNAL = 1

Field = tuple[int, int | float | str | bytes]


def model(
    nodes: Iterable[bytes],
    tensors: Iterable[bytes],
    inputs: Iterable[bytes],
    output: bytes,
    opsets: Mapping[str, int],
) -> bytes:
    graph = _message(
        *_each(1, nodes), (2, "encoder"), *_each(5, tensors), *_each(11, inputs), (12, output)
    )
    imports = (_message((1, domain), (2, version)) for domain, version in opsets.items())
    return _message((1, _IR_VERSION), (7, graph), *_each(8, imports))


def node(
    kind: str, domain: str, inputs: Iterable[str], output: str, attributes: Mapping[str, float]
) -> bytes:
    encoded = (
        _message((1, name), (2, value), (20, _FLOAT_ATTRIBUTE))
        if isinstance(value, float)
        else _message((1, name), (3, value), (20, _INT_ATTRIBUTE))
        for name, value in attributes.items()
    )
    return _message(*_each(1, inputs), (2, output), (4, kind), *_each(5, encoded), (7, domain))


def variable(name: str, dtype: type) -> bytes:
    """An input or output of any shape."""
    tensor_type = _message((1, _ELEMENT_TYPES[np.dtype(dtype).name]))
    return _message((1, name), (2, _message((1, tensor_type))))


def tensor(name: str, value: np.ndarray, *, external: bool) -> bytes:
    """An external tensor's content reaches the runtime by another way."""
    head = _message(*_each(1, value.shape), (2, _ELEMENT_TYPES[value.dtype.name]), (8, name))
    if external:
        return head + _message((13, _message((1, "location"), (2, "memory"))), (14, _EXTERNAL))
    return head + _message((9, value.tobytes()))


def _each(number: int, values: Iterable[int | str | bytes]) -> list[Field]:
    return [(number, value) for value in values]


def _message(*fields: Field) -> bytes:
    parts = []
    for number, value in fields:
        if isinstance(value, float):
            parts += [_varint(number << 3 | 5), struct.pack("<f", value)]
        elif isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _varint(value: int) -> bytes:
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])
