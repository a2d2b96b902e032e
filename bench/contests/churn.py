"""The news corpus's four changes with the default recipe, against a rebuild.

One full build is paid for: that of all the articles, which is the rebuild. The store that the
changes start from is that one, less the added articles and their results. `--full` builds it from
empty instead, and rebuilds once more after the last change.
"""

import json
import shutil
from pathlib import Path

from bench import news
from bench.arena import Arena
from bench.process import Sample, by_turns, require
from bench.results import Result, Row
from bench.tools import FRAMEWORKS, OURS, Recorpus
from bench.written import Written
from recorpus import Corpus
from recorpus.models.identity import identify, locate
from recorpus.recipe.resolve import DEFAULT_MAX_TOKENS
from recorpus.recipe.settings import Embed

STEPS = {"add": ("new", 8), "update": ("updated", 60), "rename": ("renamed", 150)}
STEPS["remove"] = ("deleted", 150)
REBUILD = "our rebuild"


def contest(arena: Arena, result: Result) -> None:
    count, churn = arena.scaled(609, 6), news.churn()
    root = arena.empty("churn")
    source, whole = root / "source", root / "whole"
    churn.apply(source, "base", count)
    churn.apply(whole, "base", count)
    churn.apply(whole, "add", count)
    sent = _peers_tokens(arena, root / "peers", count)

    rebuilt, ours = Recorpus(root / "rebuilt"), Recorpus(root / "store")
    rebuild = rebuilt.build(whole, new=count)
    result.samples[f"Rebuild, {count} articles"] = {OURS: rebuild}
    reference = rebuilt.exported()
    if arena.full:
        ours.build(source)
    else:
        shutil.copytree(rebuilt.store, ours.store)
        ours.run(source, "--relocate", "--allow-mass-delete")
        ours.command("gc", "--keep", 1)
    absent = _distinct_chunks(rebuilt.store) - _distinct_chunks(ours.store)

    rewritten = 0
    for step, (status, times) in STEPS.items():
        files = churn.apply(source, step, count)
        vectors = Written(ours.store, "vectors")
        sample = _median_run(ours, **{status: files})
        rewritten += vectors.rows()[1]
        if step == "add":
            work = json.loads(sample.output)["work"]
            done = work["documents_parsed"], work["chunks_embedded"], work["chunks_extracted"]
            require(absent and done == (files, absent, absent), f"Add reused results: {work}")
            _compare(ours, reference, "after the add", result)
        label = f"{step.capitalize()} {files} of {count} articles"
        result.race(label, {OURS: sample, REBUILD: rebuild}, [REBUILD], times)
        result.samples[label] = {OURS: sample} | {
            n: Sample(tokens=t) for n, t in sent[step].items()
        }
        if step == "update" and sent[step]:
            best = min(sent[step].items(), key=lambda pair: pair[1])
            result.rows.append(Row(f"{label}: sent to the model", sample.tokens, "tokens", *best))
    result.rows.append(Row("Those four changes: vectors rewritten", rewritten, "rows", limit=0))

    if arena.full:
        rebuilt.build(source)
        _compare(ours, rebuilt.exported(), "after the last change", result)
    else:
        ours.run(whole, "--relocate")
        _compare(ours, reference, "once the other changes were undone", result)


def _peers_tokens(arena: Arena, source: Path, count: int) -> dict[str, dict[str, int]]:
    """By step and peer. Their model is a stand-in, so their times would say nothing."""
    model, churn, sent = locate(identify(Embed().model)), news.churn(), {}
    stand_in = ("--model", model, "--stand-in", "--max-tokens", DEFAULT_MAX_TOKENS)
    peers = arena.peers(FRAMEWORKS, source, *stand_in)
    for step in ("base", *STEPS):
        churn.apply(source, step, count)
        sent[step] = {name: peer.run().tokens for name, peer in peers.items()}
    return sent


def _median_run(ours: Recorpus, **expected: int) -> Sample:
    """Every round starts from the store as it is now."""
    before = shutil.copytree(ours.store, ours.store.with_name("before"))

    def put_back() -> None:
        shutil.rmtree(ours.store)
        shutil.copytree(before, ours.store)

    sample = by_turns({OURS: lambda: ours.run(**expected)}, put_back)[OURS]
    shutil.rmtree(before)
    return sample


def _distinct_chunks(store: Path) -> int:
    with Corpus(store) as corpus:
        return len(corpus.open().chunks(["text"]).read_all()["text"].unique())


def _compare(ours: Recorpus, reference: dict[str, str], when: str, result: Result) -> None:
    differing = {name for name, _ in ours.exported().items() ^ reference.items()}
    require(not differing, f"{sorted(differing)} differ from the rebuild's {when}.")
    result.checked.append(f"All {len(reference)} export files had the rebuild's sha256 {when}.")
