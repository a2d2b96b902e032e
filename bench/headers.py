"""What graph headers do to retrieval, on a store that holds the news corpus.

A copy of the store is embedded without headers and with them. A query's recall is the share of its
evidence facts that lie in the first 3,000 words returned. Facts that no chunk holds whole count as
missed either way.
"""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

import news
from recall import MODES, recalls

from recorpus.machines import Machines
from recorpus.options import Options
from recorpus.report import Report
from recorpus.run import run
from recorpus.search.searcher import Searcher
from recorpus.store.store import Store


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    queries = news.records("queries")
    print(f"| Headers | Tokens embedded | {' | '.join(MODES)} |\n{'| --- ' * 5}|")
    with tempfile.TemporaryDirectory() as folder, Machines(keep_warm=True) as machines:
        store = Store(str(shutil.copytree(arguments.store, Path(folder, "store"))))
        for on in ("false", "true"):
            options = Options(overrides=[*arguments.set, f"context.graph_header={on}"])
            run(store, options, report := Report(), machines)
            searcher = Searcher(store.snapshot())
            means = (statistics.mean(recalls(searcher, queries, mode)) for mode in MODES)
            row = " | ".join(f"{mean:.3f}" for mean in means)
            print(f"| {on} | {report.progress.work.tokens_embedded:,} | {row} |", flush=True)


if __name__ == "__main__":
    main()
