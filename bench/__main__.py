"""Runs recorpus and its peers on the same work. See README.md in this folder."""

import argparse
import compileall
import importlib
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

import recorpus
from bench import results, tables
from bench.arena import Arena
from bench.chart import chart
from bench.contests import CONTESTS
from bench.isolation import isolate
from bench.process import Failed
from bench.shapes import SHAPES
from bench.tools import PEERS
from bench.wide import go_wide

RESULTS = Path(__file__).with_name("results.json")
CHART = RESULTS.parents[1] / "docs" / "speed.svg"
Contest = Callable[[Arena, results.Result], None]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        usage="%(prog)s [CONTEST ... | wide [SHAPE ...] | show] [options]",
        description=f"Contests: {', '.join(CONTESTS)}. Shapes: {', '.join(SHAPES)}.",
    )
    add = parser.add_argument
    add("names", nargs="*", help="the default is every contest, or after `wide` every shape")
    add("--scale", type=float, default=1, help="multiplies every size")
    add("--folder", type=Path, help="keeps corpora and peers' first builds for the next run")
    add(
        "--peers", nargs="*", choices=PEERS, default=list(PEERS), metavar="PEER", help="%(choices)s"
    )
    add("--python", default=sys.executable, help="makes the peers' environment")
    add("--full", action="store_true", help="churn pays for three full builds in place of one")
    add("--results", type=Path, help="the default is bench/results.json, but only at scale 1")
    add("--chart", type=Path, default=CHART, help="where `show` draws; docs/speed.svg")
    options = parser.parse_args()
    first, *rest = options.names or [None]
    known = {"wide": SHAPES, "show": ()}.get(first, CONTESTS)
    options.mode = first if first in ("wide", "show") else "contests"
    options.names = (options.names if known is CONTESTS else rest) or list(known)
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"{unknown[0]} is unknown here. {parser.description}")
    if options.scale <= 0:
        parser.error("--scale must be above 0.")
    return options


def show(path: Path, drawing: Path) -> None:
    if not (found := results.load(path)):
        raise SystemExit(f"{path} holds no results yet.")
    order = [*CONTESTS, *(f"wide {shape}" for shape in SHAPES)]
    found = {name: found[name] for name in order if name in found}
    print(tables.page(found))
    drawing.write_text(chart(tables.rows(found)))


def hold(contests: dict[str, Contest], arena: Arena, path: Path) -> bool:
    """Whether all went through. What a failed one had measured is kept, beside its failure."""
    sound = True
    for name, contest in contests.items():
        print(f"Running {name}", file=sys.stderr)
        result, start = results.Result(), time.perf_counter()
        try:
            contest(arena, result)
        except Failed as failure:
            result.failures.append(str(failure))
        except Exception:  # The next contest may still work, and nobody may be watching.
            result.failures.append(traceback.format_exc())
        sound &= not result.failures
        results.save(path, name, result, arena.scale)
        print(tables.page({name: results.load(path)[name]}), end="\n\n", flush=True)
        print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return sound


def main() -> int:
    options = arguments()
    if options.mode == "show":
        show(options.results or RESULTS, options.chart)
        return 0
    isolate()
    # As pip does for the peers. It leaves an editable install to Python, which may be told not to.
    compileall.compile_dir(Path(recorpus.__file__).parent, quiet=1)
    if options.mode == "wide":
        contests = {f"wide {name}": partial(go_wide, name) for name in options.names}
    else:
        contests = {
            n: importlib.import_module(f"bench.contests.{n}").contest for n in options.names
        }
    with tempfile.TemporaryDirectory(prefix="recorpus-bench-") as temporary:
        folder = (options.folder or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        path = options.results or (RESULTS if options.scale == 1 else folder / RESULTS.name)
        arena = Arena(folder, options.scale, options.peers, options.python, options.full)
        return 0 if hold(contests, arena, path) else 1


sys.exit(main())
