"""Takes the news corpus through its five changes, then compares the result with a rebuild.

Further arguments go to both first runs, as in `--set embed.model=...`.
"""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import news

COUNTS = ("new", "updated", "renamed", "unchanged", "deleted")
WORK = ("files_read", "chunks_embedded", "tokens_embedded", "chunks_extracted")


def recorpus(store: Path, *arguments: object) -> str:
    command = [sys.executable, "-m", "recorpus", *map(str, arguments), "--store", str(store)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def timed_run(label: str, store: Path, *arguments: object) -> None:
    start = time.perf_counter()
    report = json.loads(recorpus(store, "run", *arguments, "--json", "--summary-only"))
    seconds = time.perf_counter() - start
    counts = ", ".join(f"{report[name]} {name}" for name in COUNTS if report[name])
    work = " | ".join(f"{report['work'][name]:,}" for name in WORK)
    corpus = report["seconds"].get("corpus", 0)
    print(f"| {label} | {counts} | {work} | {corpus:.1f} | {seconds:.2f} |", flush=True)


def exported(store: Path) -> dict[str, str]:
    recorpus(store, "export", folder := store.with_suffix(".export"))
    return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in folder.iterdir()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, help="use only this many")
    parser.add_argument("--folder", type=Path, help="a new folder to work in, and to keep")
    arguments, settings = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as temporary:
        root, churn = arguments.folder or Path(temporary), news.churn()
        stores = root / "incremental", root / "rebuilt"
        print(f"| Step | Files | {' | '.join(WORK)} | Corpus step, s | Whole process, s |")
        print("| --- " * (len(WORK) + 4) + "|")
        for step in churn.STEPS:
            churn.apply(root / "source", step, arguments.articles)
            timed_run(step, stores[0], *([root / "source", *settings] if step == "base" else []))
            if step == "add":
                timed_run("nothing", stores[0])
        timed_run("rebuild", stores[1], shutil.copytree(root / "source", root / "copy"), *settings)

        ours, theirs = map(exported, stores)
        equal = [name for name in theirs if ours.get(name) == theirs[name]]
        print(f"\n{len(equal)} of {len(theirs)} export files have the rebuild's sha256.")
        failed = ours != theirs
        queries = [" ".join(row["query"].split()) for row in news.records("queries")]
        (root / "queries.txt").write_text("\n".join(queries), "utf-8")
        for mode in ["bm25"] if "embed.model=none" in settings else ["bm25", "dense"]:
            search = ("search", "--queries", root / "queries.txt", "--mode", mode, "-k", 20)
            lines = [recorpus(store, *search).splitlines() for store in stores]
            same = sum(a == b for a, b in zip(*lines, strict=True))
            print(f"{same} of {len(queries)} queries have the rebuild's top 20 by {mode}.")
            failed |= same != len(queries)
    sys.exit(failed)


if __name__ == "__main__":
    main()
