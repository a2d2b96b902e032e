"""Times a saved edit until search finds it, through `recorpus watch` and the Python API.

    python bench/watch.py FOLDER [--set KEY=VALUE]    builds a store from a copy of the folder
    python bench/watch.py --store STORE               works on copies of a store and its source

Each edit adds a sentence with a word of its own to one text file, and saves it as editors do.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

import recorpus

POLL_SECONDS = 0.02
PATIENCE_SECONDS = 120


@contextmanager
def watching(source: Path, store: Path, settings: list[str]) -> Iterator[subprocess.Popen[str]]:
    command = [sys.executable, "-m", "recorpus", "watch", str(source), f"--store={store}"]
    command += ["--relocate", "--json", "--summary-only", *(f"--set={each}" for each in settings)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def next_report(watch: subprocess.Popen[str]) -> dict[str, Any]:
    assert watch.stdout
    report: dict[str, Any] = json.loads(watch.stdout.readline())
    if report["error"]:
        sys.exit(report["error"])
    return report


def family(watch: subprocess.Popen[str]) -> list[psutil.Process]:
    return [parent := psutil.Process(watch.pid), *parent.children(recursive=True)]


def cpu_seconds(watch: subprocess.Popen[str]) -> float:
    return float(sum(sum(each.cpu_times()[:4]) for each in family(watch)))


def await_rest(watch: subprocess.Popen[str]) -> None:
    """Until the watch has loaded its models, as it has long before a person saves a file."""
    before = -1.0
    while (used := cpu_seconds(watch)) - before > 0.03:
        before = used
        time.sleep(0.5)


def edit(
    file: Path, word: str, corpus: recorpus.Corpus, watch: subprocess.Popen[str]
) -> dict[str, float]:
    draft, version = file.with_name(f".{file.name}.swp"), corpus.latest.info.number
    draft.write_bytes(file.read_bytes() + f"\n\nThe harbour master calls it {word}.\n".encode())
    used, saved = cpu_seconds(watch), time.monotonic()
    draft.replace(file)
    while corpus.latest.info.number == version:
        if time.monotonic() - saved > PATIENCE_SECONDS:
            sys.exit(f"The edit of {file.name} was not published.")
        time.sleep(POLL_SECONDS)
    published, before = time.monotonic(), time.process_time()
    hits = corpus.search(f"harbour master {word}")
    found, searching = time.monotonic(), time.process_time() - before
    if not any(word in hit.text for hit in hits):
        sys.exit(f"Search does not find the edit of {file.name}.")
    run = next_report(watch)["seconds"]
    steps = {name: run[name] for name in ("scan", "plan", "ingest", "corpus", "publish")}
    return {
        "debounce and the rest": published - saved - sum(steps.values()),
        **steps,
        "first search": found - published,
        "save to searchable": found - saved,
        "CPU of the watch": cpu_seconds(watch) - used,
        "CPU of the first search": searching,
    }


def measure(source: Path, store: Path, settings: list[str], edits: int) -> dict[str, Any]:
    files = sorted(file for file in source.rglob("*") if file.suffix in (".md", ".txt"))
    rounds, memory = [], []
    with watching(source, store, settings) as watch, recorpus.Corpus(store) as corpus:
        next_report(watch)
        corpus.search("harbour")
        for number, file in enumerate(random.Random(0).choices(files, k=edits)):
            await_rest(watch)
            rounds.append(edit(file, f"quagga{os.getpid()}x{number}", corpus, watch))
            memory.append(sum(each.memory_info().rss for each in family(watch)) >> 20)
        chunks = corpus.latest.info.chunks
    return {
        "chunks": chunks,
        "median_seconds": {
            name: round(statistics.median(each[name] for each in rounds), 3) for name in rounds[0]
        },
        "each_edit_seconds": [round(each["save to searchable"], 2) for each in rounds],
        "watch_memory_mb": memory,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", nargs="?", help="By default, the one that --store remembers.")
    parser.add_argument("--store", help="An existing store in a folder.")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--edits", type=int, default=10)
    given = parser.parse_args()
    if not (given.source or given.store):
        parser.error("Give a folder, or --store.")
    if not given.source:
        (only,) = tomllib.loads(recorpus.Corpus(given.store).latest.info.recipe)["sources"].values()
        given.source = only["uri"]
    with tempfile.TemporaryDirectory(prefix="recorpus-bench-") as folder:
        source, store = shutil.copytree(given.source, Path(folder, "source")), Path(folder, "store")
        if given.store:
            shutil.copytree(given.store, store)
        print(json.dumps(measure(source, store, given.set, given.edits)))


if __name__ == "__main__":
    main()
