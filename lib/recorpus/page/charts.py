"""The history as columns. Sizes are percentages, so a chart fits any width with readable text."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from recorpus.store.versions import Version

CHANGE_KINDS = ("new", "updated", "renamed", "deleted")
_VERSIONS_NAMED = 6
_WIDEST = 9


@dataclass(frozen=True)
class Block:
    series: str
    label: str
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Chart:
    title: str
    series: list[str]
    top: float
    """The value at the upper edge."""
    blocks: list[Block]
    ticks: list[tuple[float, int]]


def history(versions: Sequence[Version]) -> list[Chart]:
    """A chart that would be empty is left out."""
    measures: dict[str, Callable[[Version], dict[str, float]]] = {
        "Documents": lambda v: {"documents": v.totals["documents"]},
        "Documents changed": lambda v: {kind: v.audit[kind] for kind in CHANGE_KINDS},
        "Chunks": lambda v: {"chunks": v.totals["chunks"]},
        "Chunks embedded": lambda v: {"chunks": v.audit["work"]["chunks_embedded"]},
        "Entities": lambda v: {"entities": v.totals["entities"]},
        "Seconds to publish": lambda v: {"seconds": v.audit.get("seconds", {}).get("total", 0)},
    }
    charts = (
        _chart(title, {version.number: measure(version) for version in versions})
        for title, measure in measures.items()
    )
    return [chart for chart in charts if chart.blocks]


def _chart(title: str, columns: dict[int, dict[str, float]]) -> Chart:
    top = _round_up(max(sum(column.values()) for column in columns.values()))
    slot, stride = 100 / len(columns), math.ceil(len(columns) / _VERSIONS_NAMED)
    width = min(0.72 * slot, _WIDEST)
    blocks, ticks = [], []
    for place, (number, column) in enumerate(columns.items()):
        middle, y = (place + 0.5) * slot, 100.0
        if (len(columns) - 1 - place) % stride == 0:
            ticks.append((middle, number))
        for series, value in column.items():
            if value:
                height = max(100 * value / top, 1)  # A small change beside a first build must show.
                y -= height
                label = f"Version {number}: {value:,} {series}"
                blocks.append(Block(series, label, middle - width / 2, y, width, height))
    return Chart(title, list(next(iter(columns.values()))), top, blocks, ticks)


def _round_up(value: float) -> int:
    """To a number whose half is round too."""
    unit = 10 ** max(math.floor(math.log10(max(value, 1))) - 1, 0)
    steps = (2, 4, 6, 8, 10, 12, 16, 20, 24, 30, 40, 50, 60, 80, 100)
    return int(next(step * unit for step in steps if step * unit >= value))
