"""Sets of 128-bit keys at 16 to 24 bytes each, searched a whole array at a time."""

from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recorpus.hashing import KEY_BYTES

Keys: TypeAlias = NDArray[np.uint64]
"""One row of two numbers for each key."""
_HEX = pa.binary(2 * KEY_BYTES)


def as_keys(column: pa.Array | pa.ChunkedArray) -> Keys:
    """From a column of hexadecimal keys without nulls."""
    parts = [np.empty(0, np.uint64)]
    for chunk in (
        pa.chunked_array(column).chunks if isinstance(column, pa.ChunkedArray) else [column]
    ):
        if len(chunk):
            fixed = chunk.cast(_HEX)
            digits = fixed.buffers()[1].slice(
                fixed.offset * _HEX.byte_width, len(fixed) * _HEX.byte_width
            )
            parts.append(np.frombuffer(bytes.fromhex(str(digits, "ascii")), np.uint64))
    return np.concatenate(parts).reshape(-1, 2)


class KeyIndex:
    """Finds keys among a fixed array of them."""

    def __init__(self, keys: Keys) -> None:
        self.keys = keys
        self._order = np.argsort(keys[:, 0])
        self._sorted = keys[self._order, 0]

    def __len__(self) -> int:
        return len(self.keys)

    def __contains__(self, key: str) -> bool:
        high, low = np.frombuffer(bytes.fromhex(key), np.uint64)
        rows = self._order[
            self._sorted.searchsorted(high) : self._sorted.searchsorted(high, "right")
        ]
        return bool(len(rows)) and low in self.keys[rows, 1]

    def find(self, wanted: Keys) -> NDArray[np.int64]:
        """A position for each wanted key, or -1."""
        found = np.full(len(wanted), -1)
        open_ = np.argsort(wanted[:, 0])  # In order, the searches stay in the processor's cache.
        at = np.searchsorted(self._sorted, wanted[open_, 0])
        while len(open_):  # A second round is for keys that share their first half.
            inside = at < len(self)
            inside[inside] = self._sorted[at[inside]] == wanted[open_[inside], 0]
            open_, at = open_[inside], at[inside]
            hit = self.keys[self._order[at], 1] == wanted[open_, 1]
            found[open_[hit]] = self._order[at[hit]]
            open_, at = open_[~hit], at[~hit] + 1
        return found


class KeySet:
    """A growing set: indexes of doubling sizes, so that adding never sorts everything again."""

    def __init__(self, stored: KeyIndex | None = None) -> None:
        self._stored = [stored] if stored else []
        self._added: list[KeyIndex] = []

    def has(self, keys: Keys) -> NDArray[np.bool_]:
        found = np.zeros(len(keys), bool)
        for index in (*self._stored, *self._added):
            found[~found] = index.find(keys[~found]) >= 0
        return found

    def claim(self, keys: Keys) -> NDArray[np.bool_]:
        """Add keys, and mark one occurrence of each that was not there."""
        new: NDArray[np.bool_] = KeyIndex(keys).find(keys) == np.arange(len(keys))
        new[new] = ~self.has(keys[new])
        if len(fresh := keys[new]):
            while self._added and len(self._added[-1]) <= len(fresh):
                fresh = np.concatenate([self._added.pop().keys, fresh])
            self._added.append(KeyIndex(fresh))
        return new
