"""Evidence recall of search on MultiHop-RAG: its 609 articles, titles and bodies only, with MiniLM.

A query's recall is the share of its evidence facts that lie whole in the first 3,000 words
returned. Search was tuned on the first, third, fifth... query, and the others were held out.
"""

import argparse
import json
import shutil
import statistics
import tempfile
from pathlib import Path

import news

from recorpus.machines import Machines
from recorpus.options import Options
from recorpus.report import Report
from recorpus.run import run
from recorpus.search.reranking import RERANK_DEPTH
from recorpus.search.searcher import Mode, Searcher
from recorpus.store.store import Store

WORDS = 3000
MODES: tuple[Mode, ...] = ("bm25", "dense", "hybrid")
SETTINGS = ["embed.model=sentence-transformers/all-MiniLM-L6-v2", "extract.model=none"]
HALVES = {"tuning": slice(0, None, 2), "held out": slice(1, None, 2), "all": slice(None)}


def recalls(
    searcher: Searcher, queries: list[dict], mode: Mode, rerank: bool = False
) -> list[float]:
    k = RERANK_DEPTH if rerank else 100
    found = searcher.search([query["query"] for query in queries], mode, k, rerank=rerank)
    shares = []
    for query, hits in zip(queries, found, strict=True):
        read = " ".join([word for hit in hits for word in hit["text"].split()][:WORDS])
        facts = [" ".join(evidence["fact"].split()) for evidence in query["evidence"]]
        shares.append(statistics.mean(fact in read for fact in facts))
    return shares


def built(folder: Path, start: Path | None, overrides: list[str]) -> Store:
    for step in ("base", "add"):
        news.churn().apply(folder / "source", step)
    if start:
        shutil.copytree(start, folder / "store")
    store = Store(str(folder / "store"))
    options = Options(source=str(folder / "source"), overrides=SETTINGS + overrides, relocate=True)
    with Machines() as machines:
        run(store, options, Report(), machines)
    return store


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path, nargs="?", help="a copy of it lends its vectors")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--rerank", action="store_true", help="also hybrid with reranking")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    queries = news.records("queries")
    with tempfile.TemporaryDirectory() as folder:
        searcher = Searcher(built(Path(folder), arguments.store, arguments.set).snapshot())
        shares: dict[str, list[float]] = {mode: recalls(searcher, queries, mode) for mode in MODES}
        if arguments.rerank:
            shares["hybrid, reranked"] = recalls(searcher, queries, "hybrid", rerank=True)
    means = {
        name: {half: statistics.mean(values[part]) for half, part in HALVES.items()}
        for name, values in shares.items()
    }
    if arguments.json:
        print(json.dumps(means))
        return
    print(f"| Search | {' | '.join(HALVES)} |\n{'| --- ' * 4}|")
    for name, row in means.items():
        print(f"| {name} | {' | '.join(f'{mean:.3f}' for mean in row.values())} |")


if __name__ == "__main__":
    main()
