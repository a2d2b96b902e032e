"""Results as Markdown."""

from collections.abc import Iterable
from typing import Any

from bench.results import Row

GROWTH_FLAGGED_ABOVE = 12


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def markdown(head: list[str], rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def target(row: Row) -> str:
    if row.times is not None:
        return f"{number(row.times)}x" if row.times >= 1 else f"within {1 / row.times:.2g}x"
    if row.limit is not None:
        return f"{'at least' if row.is_rate else 'at most'} {number(row.limit)} {row.unit}"
    return ""


def _cells(row: Row) -> list[str]:
    ratio = row.ratio and (
        f"{number(row.ratio)}x" if row.ratio >= 1 else f"{number(1 / row.ratio)}x worse"
    )
    return [
        row.work,
        "not measured" if row.ours is None else f"{number(row.ours)} {row.unit}",
        "" if row.theirs is None else f"{row.rival}, {number(row.theirs)} {row.unit}",
        ratio or "",
        target(row),
        {True: "yes", False: "**no**", None: ""}[row.met],
    ]


def rows(results: dict[str, Any]) -> list[Row]:
    return [Row(**row) for entry in results.values() for row in entry["rows"]]


def targets(results: dict[str, Any]) -> str:
    head = ["Work", "recorpus", "Best peer", "Ratio", "Target", "Met"]
    return markdown(head, map(_cells, rows(results)))


def samples(results: dict[str, Any]) -> str:
    head = ["Work", "Tool", "Seconds", "All processes, MB", "Driver, MB", "Tokens to the model"]
    costs = ("seconds", "tree_mb", "driver_mb")
    lines = (
        [work, tool, *(number(one[key]) if one[key] else "" for key in costs), f"{one['tokens']:,}"]
        for entry in results.values()
        for work, by_tool in entry["samples"].items()
        for tool, one in by_tool.items()
    )
    return markdown(head, lines)


def growth(entry: dict[str, Any]) -> str:
    def cell(sample: dict[str, float] | None) -> str:
        return f"{sample['seconds']:.2f} s, {sample['tree_mb']:,.0f} MB" if sample else "**failed**"

    def grew(sizes: dict[str, Any], key: str) -> str:
        if len(sizes) < 2:
            return ""
        ratio = sizes["10x"][key] / sizes["1x"][key]
        return f"**{ratio:.1f}x, too fast**" if ratio > GROWTH_FLAGGED_ABOVE else f"{ratio:.1f}x"

    lines = (
        [work, cell(by.get("1x")), cell(by.get("10x")), grew(by, "seconds"), grew(by, "tree_mb")]
        for work, by in entry["samples"].items()
    )
    return markdown(["Command", "1x", "10x", "Time grew", "Memory grew"], lines)


def page(results: dict[str, Any]) -> str:
    shapes = {name: entry for name, entry in results.items() if name.startswith("wide ")}
    contests = {name: entry for name, entry in results.items() if name not in shapes}
    parts = [targets(contests), samples(contests)] if contests else []
    parts += [f"{name}:\n\n{growth(entry)}" for name, entry in shapes.items()]
    for key, label in (("checked", "Checked"), ("failures", "FAILED")):
        notes = [f"- {label} in {n}: {note}" for n, e in results.items() for note in e[key]]
        parts += ["\n".join(notes)] if notes else []
    places = {f"{e['date']}, at scale {e['scale']:g}, on {e['hardware']}" for e in results.values()}
    return "\n\n".join([*parts, f"Measured {'; '.join(sorted(places))}."])
