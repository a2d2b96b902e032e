"""Warm search from Python on 200,000 chunks, as `search.py` measures it."""

import json
import sys

from bench.arena import Arena
from bench.process import measure
from bench.results import Result, Row
from bench.tools import SCRIPTS


def contest(arena: Arena, result: Result) -> None:
    chunks = arena.scaled(200_000, 100)
    options = ("--chunks", chunks, "--folder", arena.folder / f"search-{chunks}", "--json")
    found = json.loads(measure(sys.executable, SCRIPTS.parent / "search.py", *options).output)
    times = {name: ways["single"] for name, ways in found["ms"].items()}
    peers = [name for name in times if name.startswith("bm25s")]
    size, ours = f"{found['chunks']:,} chunks", times["recorpus bm25"]
    alike = min((name for name in peers if "stop list" not in name), key=times.get)
    result.rows.append(Row(f"BM25 query, {size}", ours, "ms", alike, times[alike], times=1))
    # A stop list ranks otherwise, so it is shown but is not the target.
    if (fastest := min(peers, key=times.get)) != alike:
        result.rows.append(Row(f"BM25 query, {size}", ours, "ms", fastest, times[fastest]))
    result.rows.append(Row(f"Hybrid query, {size}", times["recorpus hybrid"], "ms", limit=50))
