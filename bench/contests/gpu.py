"""Embedding on a GPU, tokenising included, as `embedder.py` measures it."""

import shutil
import sys

from bench.arena import Arena
from bench.process import measure
from bench.results import Result, Row
from bench.tools import OURS, SCRIPTS

LARGE = "ibm-granite/granite-embedding-311m-multilingual-r2"
RATES = {
    LARGE: 1_600_000,
    "ibm-granite/granite-embedding-small-english-r2": 3_000_000,
    "sentence-transformers/all-MiniLM-L6-v2": 3_000_000,
}
"""Tokens a second to reach on an H100."""


def contest(arena: Arena, result: Result) -> None:
    for model, limit in RATES.items():
        hardware, rates = "H100", {}
        if shutil.which("nvidia-smi"):
            hardware, rates = compared(model, "cuda", arena.scaled(6000, 8))
        ours = next((rate for name, rate in rates.items() if name.startswith(OURS)), None)
        rival = next(iter(rates), None)
        work = f"Embedding, {hardware}, {model.rpartition('/')[2]}"
        result.rows.append(Row(work, ours, "tokens/s", limit=limit))
        if model == LARGE:
            result.rows.append(Row(work, ours, "tokens/s", rival, rates.get(rival), times=3))


def compared(model: str, device: str, chunks: int) -> tuple[str, dict[str, float]]:
    """The hardware, and each embedder's rate. The peer comes first."""
    options = ("--model", model, "--device", device, "--chunks", chunks)
    lines = measure(sys.executable, SCRIPTS.parent / "embedder.py", *options).output.splitlines()
    cells = [line.split(" | ") for line in lines if line.startswith("|")][2:]
    return lines[0].rpartition(";")[0], {row[1]: float(row[2].replace(",", "")) for row in cells}
