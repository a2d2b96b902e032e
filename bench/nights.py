"""Whether a store slows down or grows with the number of runs.

Two stores follow the same number of documents, one through 10 small runs and one through many.
Whole processes are then timed on each by turns.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import news

from recorpus.machines import Machines
from recorpus.options import Options
from recorpus.report import Report
from recorpus.run import run
from recorpus.store.store import Store
from recorpus.upkeep.gc import gc

DOCUMENTS = 20
NO_MODELS = ("embed.model=none", "extract.model=none")


class Site:
    def __init__(self, root: Path) -> None:
        self.source, self.store, self.edits = root / "source", root / "store", 0
        self.source.mkdir(parents=True)
        self.texts = news.articles()[:DOCUMENTS]
        for n, text in enumerate(self.texts):
            (self.source / f"{n}.md").write_text(text, "utf-8")

    def edit(self) -> None:
        self.edits += 1
        n = self.edits % DOCUMENTS
        (self.source / f"{n}.md").write_text(f"{self.texts[n]}\nNight {self.edits}.", "utf-8")

    def age(self, runs: int, machines: Machines) -> None:
        while self.edits < runs:
            self.edit()
            options = Options(str(self.source), overrides=NO_MODELS)
            run(Store(str(self.store)), options, Report(), machines)

    def timed_run(self) -> float:
        start = time.perf_counter()
        command = [sys.executable, "-m", "recorpus", "run", "--store", str(self.store)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    def megabytes(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            copy = Store(str(shutil.copytree(self.store, Path(folder, "store"))))
            before = sum(size for _, size in copy.location.walk())
            gc(copy)
            after = sum(size for _, size in copy.location.walk())
        return f"After {self.edits} runs: {before / 1e6:.1f} MB, and {after / 1e6:.1f} MB after gc."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        young, old = sites = Site(Path(folder, "young")), Site(Path(folder, "old"))
        with Machines(keep_warm=True) as machines:
            young.age(10, machines)
            for runs in (arguments.runs // 10, arguments.runs):
                old.age(runs, machines)
                print(old.megabytes(), flush=True)
        print(f"\n| Run | After 10 runs, s | After {arguments.runs}, s | Ratio |\n{'| --- ' * 4}|")
        for label in ("nothing to do", "one file"):
            times: list[list[float]] = [[], []]
            for _ in range(arguments.repeats):
                for site, taken in zip(sites, times, strict=True):
                    if label == "one file":
                        site.edit()
                    taken.append(site.timed_run())
            few, many = map(statistics.median, times)
            print(f"| {label} | {few:.2f} | {many:.2f} | {many / few:.2f} |")


if __name__ == "__main__":
    main()
