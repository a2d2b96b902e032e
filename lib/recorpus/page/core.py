"""The graph's core, laid out as a picture. Nothing is random, and no two labels overlap."""

import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recorpus.plan.columns import rows_of
from recorpus.store import derived
from recorpus.store.store import Snapshot
from recorpus.view.graph import ordered

Floats = NDArray[np.float64]

FONT = 13
_LINKS_EACH = 2
_LABEL_CHARS = 22
_GAP, _GRID = 5, 4
_ROUNDS = 300


@dataclass(frozen=True)
class Node:
    name: str
    label: str
    type: str
    mentions: int
    x: int
    y: int
    radius: int
    width: int
    """The most that its label takes."""


@dataclass(frozen=True)
class Link:
    head: Node
    tail: Node
    support: int
    weight: float


@dataclass(frozen=True)
class Picture:
    width: int
    top: int
    height: int
    nodes: list[Node]
    links: list[Link]


def picture(snapshot: Snapshot, count: int, width: int, height: int) -> Picture | None:
    """The entities with the most links, each with its strongest ones to the others."""
    nodes = snapshot.read(derived.NODES).select(["key", "name", "type", "mentions", "degree"])
    nodes = ordered(nodes.filter(pc.field("degree") > 0), "-degree", "-mentions", "key")[:count]
    if not len(nodes):
        return None
    support = _strongest(snapshot.read(derived.EDGES), nodes["key"])
    rows, scale = nodes.to_pylist(), min(np.sqrt(2 * len(nodes) / count), 1)
    spots = (_spread(support) - 0.5) * [(width - 110) * scale, (height - 60) * scale]
    most = max(row["mentions"] for row in rows)

    placed: list[Node] = []
    free = _Space(width, height)
    for row, spot in zip(rows, spots + np.array([width, height]) / 2, strict=True):
        name, radius = row["name"], round(4 + 9 * (row["mentions"] / most) ** 0.5)
        label = name if len(name) <= _LABEL_CHARS else name[: _LABEL_CHARS - 1].rstrip() + "…"
        extent = min(_width(label), width - 2 * _GRID)
        x, y = free.take(spot, max(extent / 2, radius), radius, radius + FONT + 6)
        placed.append(Node(name, label, row["type"], row["mentions"], x, y, radius, extent))
    links = [
        Link(placed[a], placed[b], int(support[a, b]), (support[a, b] / support.max()) ** 0.5)
        for a, b in np.argwhere(np.triu(support))
    ]
    top, bottom = min(node.y for node in placed) - 20, max(node.y for node in placed) + 40
    return Picture(width, top, bottom - top, placed, links)


def common_types(nodes: list[Node], most: int) -> list[str]:
    return [kind for kind, _ in Counter(node.type for node in nodes).most_common(most)]


def _strongest(edges: pa.Table, keys: pa.ChunkedArray) -> Floats:
    """The support between each two, where it is among the greatest of either."""
    head, tail = rows_of(edges["head"], keys), rows_of(edges["tail"], keys)
    within = (head >= 0) & (tail >= 0) & (head != tail)
    support = np.zeros((len(keys), len(keys)))
    np.maximum.at(support, (head[within], tail[within]), np.asarray(edges["support"])[within])
    support = np.maximum(support, support.T)
    best = np.argsort(-support, axis=1, kind="stable")[:, :_LINKS_EACH]
    kept = np.zeros(support.shape, bool)
    np.put_along_axis(kept, best, True, axis=1)
    return np.where(kept | kept.T, support, 0)


def _spread(support: Floats) -> Floats:
    """Points in the unit square, about as far apart as their entities are in links."""
    size = len(support)
    hops = np.where(support > 0, 1.0, np.inf)
    np.fill_diagonal(hops, 0)
    for via in range(size):
        hops = np.minimum(hops, hops[:, [via]] + hops[[via]])
    hops = np.minimum(hops, hops[np.isfinite(hops)].max() + 1) ** 0.8

    # Stress majorization, started from the main axes of those distances to avoid a tangle.
    axes = np.linalg.svd(hops - hops.mean(0))[0][:, np.arange(2) % size]
    axes *= np.where(axes[np.abs(axes).argmax(0), [0, 1]] < 0, -1, 1)
    turn = 2.4 * np.arange(size)
    points = 10 * axes + 0.05 * np.column_stack([np.cos(turn), np.sin(turn)])
    weights = np.divide(1, hops**2, out=np.zeros_like(hops), where=hops > 0)
    solve = np.linalg.pinv(np.diag(weights.sum(1)) - weights, 1e-9)
    for _ in range(_ROUNDS):
        apart = np.linalg.norm(points[:, None] - points, axis=2)
        pull = weights * hops / np.maximum(apart, 1e-9)
        points = solve @ (np.diag(pull.sum(1)) - pull) @ points
    low, span = points.min(0), np.ptp(points, axis=0)
    return np.where(span > 1e-3, (points - low) / np.maximum(span, 1e-3), 0.5)


class _Space:
    """Gives each box the free place nearest to where it should be."""

    def __init__(self, width: int, height: int) -> None:
        self._width = width
        # It goes on far below the picture, which grows if its labels need that.
        self._y, self._x = np.mgrid[0 : 4 * height : _GRID, 0:width:_GRID]
        self._boxes: list[tuple[float, float, float, float]] = []

    def take(self, spot: Floats, half: float, above: float, below: float) -> tuple[int, int]:
        x, y = self._x[:1], self._y[:, :1]
        free = (x >= half) & (x + half <= self._width) & (y >= above)
        for left, right, top, bottom in self._boxes:
            free &= ((x + half < left) | (x - half > right)) | (
                (y + below < top) | (y - above > bottom)
            )
        best = np.where(free, np.hypot(x - spot[0], y - spot[1]), np.inf).argmin()
        at_x, at_y = int(self._x.flat[best]), int(self._y.flat[best])
        self._boxes.append(
            (at_x - half - _GAP, at_x + half + _GAP, at_y - above - _GAP, at_y + below + _GAP)
        )
        return at_x, at_y


def _width(label: str) -> int:
    """Enough for the widest of the usual fonts. The page holds other scripts to this width."""

    def ems(char: str) -> float:
        if unicodedata.east_asian_width(char) in "WF" or char in "mwMW@%…":
            return 1
        if unicodedata.combining(char):
            return 0
        return 0.42 if char in " .,'-fijlrtIJ" else 0.64 if char.islower() else 0.84

    return round(FONT * sum(map(ems, label))) + 1
