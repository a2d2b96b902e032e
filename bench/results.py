"""What a contest finds, and the JSON file that holds the latest finding of each."""

import json
import os
import platform
import sys
from dataclasses import asdict, dataclass, field
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil

from bench.process import Sample
from bench.tools import OURS, SCRIPTS

_LIBRARIES = ("recorpus", "deltalake", "onnxruntime", "pyarrow", "pysail", "ray", "torch")
_LIBRARIES += ("sentence-transformers", "bm25s")


@dataclass
class Row:
    work: str
    ours: float | None
    """None where it was not measured."""
    unit: str = "s"
    rival: str | None = None
    theirs: float | None = None
    times: float | None = None
    """The least ratio that meets the target. Below 1, it reads as "within"."""
    limit: float | None = None
    """The worst value of ours that meets the target."""

    @property
    def is_rate(self) -> bool:
        return self.unit.endswith("/s")

    @property
    def ratio(self) -> float | None:
        """Above 1 where recorpus does better."""
        if not (self.ours and self.theirs):
            return None
        return self.ours / self.theirs if self.is_rate else self.theirs / self.ours

    @property
    def met(self) -> bool | None:
        if self.times is not None:
            return None if self.ratio is None else self.ratio >= self.times
        if self.ours is None or self.limit is None:
            return None
        return self.ours >= self.limit if self.is_rate else self.ours <= self.limit


@dataclass
class Result:
    rows: list[Row] = field(default_factory=list)
    samples: dict[str, dict[str, Sample]] = field(default_factory=dict)
    """Each measurement, by work and tool."""
    checked: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def race(
        self, work: str, samples: dict[str, Sample], rivals: list[str], times: float | None
    ) -> None:
        """Adds a row that sets recorpus against the fastest of those rivals that ran."""
        ran = {name: samples[name].seconds for name in rivals if name in samples}
        best = min(ran, key=ran.get, default=None)
        self.rows.append(Row(work, samples[OURS].seconds, "s", best, ran.get(best), times))


def load(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text()) if path.exists() else {}


def save(path: Path, name: str, result: Result, scale: float) -> None:
    entry = {"date": str(date.today()), "scale": scale, "hardware": _hardware()}
    entry |= {"versions": _versions(), **asdict(result, dict_factory=_short)}
    path.write_text(json.dumps(load(path) | {name: entry}, indent=1) + "\n")


def _short(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {k: round(v, 4) if isinstance(v, float) else v for k, v in fields if k != "output"}


def _hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    cores, memory = len(os.sched_getaffinity(0)), psutil.virtual_memory().total / 2**30
    return f"{cores} cores of {next(names, platform.machine())}, {memory:.0f} GiB, {sys.platform}"


def _versions() -> dict[str, str]:
    pins = (line.split("==") for line in (SCRIPTS / "requirements.txt").read_text().split())
    ours = {name: version(name) for name in _LIBRARIES}
    return {"python": platform.python_version(), **ours, **dict(pins)}
