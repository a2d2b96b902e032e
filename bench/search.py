"""Warm search from Python on a large store, beside bm25s, and one search as a whole command.

The store's vectors come from a stand-in model (see search_store.py), so the time that MiniLM takes
to embed each query is measured too, and added to the dense and hybrid rows.

bm25s gets the same terms and returns each hit's row of the corpus. Where numba is installed its
numba back end is timed as well. With its English stop list it does less work, and ranks otherwise.
"""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import bm25s
import news
import psutil
import search_store

from recorpus.models.embedder import load_embedder
from recorpus.models.identity import identify
from recorpus.search.searcher import Searcher
from recorpus.store.store import Store
from recorpus.text.terms import terms
from recorpus.view import chunks, documents

K, QUERIES, ROUNDS = 10, 200, 3
Search = Callable[[list[str]], object]


def timed(search: Search, queries: list[str], clock: Callable[[], float]) -> dict[str, float]:
    """Milliseconds a query in the best round: one at a time, as one batch, and of three words."""
    short = [" ".join(query.split()[-3:]) for query in queries]
    times = {}
    for name, calls in {
        "single": [[query] for query in queries],
        "batch": [queries],
        "short": [[query] for query in short],
    }.items():
        search(calls[0])
        rounds = []
        for _ in range(ROUNDS):
            start = clock()
            for call in calls:
                search(call)
            rounds.append(clock() - start)
        times[name] = 1000 * min(rounds) / len(queries)
    return times


def ours(searcher: Searcher) -> Iterator[tuple[str, Search]]:
    model = identify("sentence-transformers/all-MiniLM-L6-v2")
    threads = os.cpu_count() or 1
    minilm = load_embedder(model, precision="fp32", device="cpu", threads=threads, longest=256)

    def embedding(mode: str, *where: str) -> Search:
        return lambda asked: (minilm.embed(asked), searcher.search(asked, mode, K, where))

    yield "recorpus bm25", lambda asked: searcher.search(asked, "bm25", K)
    yield "recorpus dense", embedding("dense")
    yield "recorpus hybrid", embedding("hybrid")
    yield "recorpus hybrid, --where", embedding("hybrid", "shelf=3")


def peers(store: Store) -> Iterator[tuple[str, Search]]:
    snapshot, corpus = store.snapshot(), []
    for window in documents.windows(snapshot):
        whole = chunks.whole(snapshot, window, chunks.cited(window, chunks.thin(window)))
        corpus += whole.select(["path", "section", "title", "text"]).to_pylist()
    numbers: dict[str, int] = {}
    every = [
        [numbers.setdefault(term, len(numbers)) for term in terms(f"{row['title']} {row['text']}")]
        for row in corpus
    ]
    for backend in ["numpy", *["numba"] * bool(importlib.util.find_spec("numba"))]:
        index = bm25s.BM25(method="lucene", backend=backend, corpus=corpus)
        index.index((every, dict(numbers)), show_progress=False)
        for label, stopped in (("", ()), (", stop list", bm25s.stopwords.STOPWORDS_EN)):

            def search(asked: list[str], index=index, stopped=frozenset(stopped)) -> object:
                tokens = [[t for t in terms(query) if t not in stopped] or ["a"] for query in asked]
                threads = -1 if len(asked) > 1 else 0
                return index.retrieve(tokens, k=K, show_progress=False, n_threads=threads)

            yield f"bm25s {backend}{label}", search


def command(store: Store, query: str, mode: str) -> dict[str, float]:
    # A process of its own starts it: a child's peak memory begins at its parent's size.
    launch = (
        "import resource, subprocess, sys; "
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    search = ["-m", "recorpus", "search", query, "--mode", mode, "--store", store.location.uri]
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", launch, sys.executable, *search])
    return {"seconds": time.perf_counter() - start, "peak_mb": int(peak) / 1000}


def measure(store: Store, clock: Callable[[], float], only: str) -> dict:
    queries = [row["query"] for row in news.records("queries")[:QUERIES]]
    size = store.snapshot().version.totals["chunks"]
    commands = {mode: command(store, queries[0], mode) for mode in ("bm25", "hybrid")}
    before, start = psutil.Process().memory_info().rss, clock()
    searcher = Searcher(store.snapshot())
    searcher.search(queries[:1])
    loading, held = clock() - start, psutil.Process().memory_info().rss - before
    contenders = (pair for side in (ours(searcher), peers(store)) for pair in side)
    return {
        "chunks": size,
        "command": commands,
        "load_seconds": loading,
        "bytes_per_chunk": held / size,
        "ms": {name: timed(search, queries, clock) for name, search in contenders if only in name},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keeps the store, or has it already")
    parser.add_argument("--chunks", type=int, default=200_000)
    parser.add_argument("--only", default="", help="time only the rows whose name has this")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        store = search_store.built(arguments.folder or Path(scratch), arguments.chunks)
        clock = time.process_time if arguments.cpu_time else time.perf_counter
        result = measure(store, clock, arguments.only)
    if arguments.json:
        print(json.dumps(result))
        return
    print(f"| ms a query, {result['chunks']:,} chunks | single | batch | short |\n{'| --- ' * 4}|")
    for name, times in result["ms"].items():
        print(f"| {name} | {' | '.join(f'{ms:.2f}' for ms in times.values())} |")
    print(f"\nLoading: {result['load_seconds']:.1f} s, {result['bytes_per_chunk']:,.0f} B a chunk")
    for mode, cost in result["command"].items():
        print(f"recorpus search --mode {mode}: {cost['seconds']:.1f} s, {cost['peak_mb']:,.0f} MB")


if __name__ == "__main__":
    main()
