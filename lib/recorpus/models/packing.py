"""Lays sequences end to end in batches of one fixed shape.

A GPU picks its kernels, and so its order of summation, by shape. With one shape, and a shape
chosen by a sequence's own length, batch-mates cannot change a sequence's bits.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np


@dataclass(frozen=True)
class Shape:
    tokens: int
    capacity: int
    """How many sequences fit."""
    longest: int

    @property
    def slots(self) -> int:
        """One for each sequence, and for as many fillers as there could be."""
        return self.capacity + math.ceil(self.tokens / self.longest)


@dataclass(frozen=True)
class Pack:
    shape: Shape
    members: list[int]
    """Which of the input's sequences these are. Fillers follow them."""
    lengths: list[int]
    ids: np.ndarray
    positions: np.ndarray
    offsets: np.ndarray
    """Where each slot starts, and where the last ends. Unused slots are empty."""


def shapes_for(limit: int) -> tuple[Shape, ...]:
    """Attention launches work for `slots` times `longest` tokens, so long inputs go apart."""
    usual = Shape(32_768, 480, min(limit, 1024))
    if limit == usual.longest:
        return (usual,)
    return usual, Shape(max(32_768, limit), 32, limit)


def shape_of(length: int, shapes: tuple[Shape, ...]) -> Shape:
    return next(shape for shape in shapes if length <= shape.longest)


def packs(sequences: Iterable[list[int]], shapes: tuple[Shape, ...]) -> Iterator[Pack]:
    """Yields each pack as soon as it is full."""
    waiting: dict[Shape, dict[int, list[int]]] = {shape: {} for shape in shapes}
    used = dict.fromkeys(shapes, 0)
    for index, ids in enumerate(sequences):
        shape = shape_of(len(ids), shapes)
        if used[shape] + len(ids) > shape.tokens or len(waiting[shape]) == shape.capacity:
            yield _pack(shape, waiting[shape])
            waiting[shape], used[shape] = {}, 0
        waiting[shape][index] = ids
        used[shape] += len(ids)
    yield from (_pack(shape, members) for shape, members in waiting.items() if members)


def _pack(shape: Shape, members: dict[int, list[int]]) -> Pack:
    lengths = [len(ids) for ids in members.values()]
    used = sum(lengths)
    ids = np.zeros(shape.tokens, np.int64)
    ids[:used] = np.fromiter(chain.from_iterable(members.values()), np.int64, used)
    # Attention leaves the rows outside every slot unwritten, so fillers cover the rest.
    starts = np.concatenate(
        [np.cumsum([0, *lengths[:-1]]), np.arange(used, len(ids), shape.longest)]
    )
    offsets = np.full(shape.slots + 1, shape.tokens, np.int32)
    offsets[: len(starts)] = starts
    positions = np.arange(shape.tokens) - np.repeat(offsets[:-1], np.diff(offsets))
    return Pack(shape, list(members), lengths, ids, positions, offsets)
