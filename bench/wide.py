"""Every command and the Python API, on one shape of source at two sizes."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bench import bucket, corpora
from bench.arena import Arena
from bench.process import Failed, Sample, measure
from bench.results import Result
from bench.shapes import HUB, LEAST_FILES, SHAPES, Shape
from bench.tools import Recorpus

QUERY = "world cup final order"
Put = Callable[[corpora.Files], None]


def go_wide(name: str, arena: Arena, result: Result) -> None:
    shape = SHAPES[name]
    for factor in (1, 10):
        files = list(shape.files(factor * arena.scaled(shape.size, LEAST_FILES)))
        folder = arena.empty("wide")
        folder.mkdir()
        with _place(shape, folder, files) as (source, ours, put):
            for work, action in _actions(shape, folder, files, source, ours, put):
                sizes = result.samples.setdefault(work, {})
                print(f"  {work} at {factor}x", file=sys.stderr)
                try:
                    sizes[f"{factor}x"] = action()
                except Failed as failure:
                    result.failures.append(f"{work} at {factor}x: {str(failure).splitlines()[-1]}")


@contextmanager
def _place(shape: Shape, folder: Path, files: corpora.Files) -> Iterator[tuple[str, Recorpus, Put]]:
    """The source, a store for it, and a way to write files into the source."""
    if shape.latency is None:
        corpora.write(source := folder / "source", files)
        yield str(source), Recorpus(folder / "store"), partial(corpora.write, source)
        return
    with bucket.server(folder):
        bucket.fill("source", files)
        bucket.fill("store", [])
        with bucket.proxied() as proxy:
            proxy.fault = lambda *_: time.sleep(shape.latency)
            yield "s3://source", Recorpus("s3://store/store"), partial(bucket.fill, "source")


def _actions(
    shape: Shape,
    folder: Path,
    files: list[tuple[str, bytes]],
    source: str,
    ours: Recorpus,
    put: Put,
) -> Iterator[tuple[str, Callable[[], Sample]]]:
    (edited, content), (retracted, _), (purged, _) = files[:3]
    queries = folder / "queries.jsonl"
    queries.write_text(json.dumps({"query": QUERY, "path": edited}))

    yield "run, first", partial(ours.run, source, *shape.settings, new=len(files))
    yield "run, idle", partial(ours.run, outcome="unchanged")
    put(
        [
            (
                edited,
                files[-1][1] + b"\n% An edit.\n"
                if edited.endswith(".pdf")
                else content + b"\nAn edit.\n",
            )
        ]
    )
    yield "run, one edit", partial(ours.run, updated=1)
    for call in ("run", "tables", "search"):
        script = Path(__file__).with_name("api_calls.py")
        yield f"Python: {call}", partial(measure, sys.executable, script, ours.store, call, QUERY)
    commands = {
        "search": ["search", QUERY],
        "export": ["export", folder / "export"],
        "diff": ["diff", 1, 2],
        "diff --chunks": ["diff", 1, 2, "--chunks"],
        "status": ["status"],
        "history": ["history"],
        "explain": ["explain", edited],
        **({} if "--set=extract.model=none" in shape.settings else {"graph": ["graph", HUB]}),
        "sql": ["sql"],
        "report": ["report", folder / "report.html"],
        "eval": ["eval", queries],
        "verify": ["verify"],
        "retract": ["retract", retracted],
        "purge": ["purge", purged, "--yes"],
        "rollback": ["rollback", 1],
        "gc": ["gc", "--keep", 1],
    }
    for work, arguments in commands.items():
        yield work, partial(ours.command, *arguments)
