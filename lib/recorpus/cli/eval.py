from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri, VersionNumber, flag
from recorpus.cli.output import failures, say, show, show_json
from recorpus.cli.search import Count, Rerank, RerankModel, Where

_NAMED, _QUOTED_CHARS = 10, 70


class Mode(StrEnum):
    hybrid = "hybrid"
    bm25 = "bm25"
    dense = "dense"


def command(
    queries: Annotated[
        Path,
        typer.Argument(help="JSON lines, CSV or a workbook: `query`, with `path` or `evidence`."),
    ],
    store: StoreUri = DEFAULT_STORE,
    mode: Annotated[
        list[Mode] | None, typer.Option(help="May be repeated. By default, all of them.")
    ] = None,
    k: Count = 10,
    where: Where = None,
    rerank: Rerank = False,
    rerank_model: RerankModel = None,
    version: VersionNumber = None,
    per_query: Annotated[bool, flag("--per-query", "Also give each query's results.")] = False,
    as_json: Json = False,
) -> None:
    """Measure how well search finds known answers: recall, nDCG and MRR."""
    from recorpus.history.reading import opened
    from recorpus.search.evaluation import evaluate
    from recorpus.search.judgments import read_judgments
    from recorpus.store.store import Store

    with failures(as_json):
        judged = read_judgments(queries)
        modes = cast(Any, [one.value for one in mode or ()])
        with opened(Store(store), version) as snapshot:
            result = evaluate(snapshot, judged, modes, k, where or (), rerank_model or rerank)
        if not per_query:
            del result["per_query"]
        _warn(result)
        (show_json if as_json else _show)(result)


def _warn(result: dict[str, Any]) -> None:
    unmatched = [
        f"{' in '.join(filter(None, [_short(one['evidence']), one['path']]))} "
        f"(for {_short(one['query'])})"
        for one in result["unmatched"]
    ]
    for heading, lines in (
        ("Judgments that match nothing in this version, counted as missed", unmatched),
        ("Queries with no path or evidence, left out", list(map(_short, result["unjudged"]))),
    ):
        if lines:
            more = [f"and {len(lines) - _NAMED:,} more, which --json lists"] * (len(lines) > _NAMED)
            say("\n  ".join([f"{heading}: {len(lines):,}", *lines[:_NAMED], *more]), "warning")


def _show(result: dict[str, Any]) -> None:
    for row in result.get("per_query", ()):
        show(row["query"])
        for mode, scores in row["modes"].items():
            ranks = " ".join(str(rank or "-") for rank in scores["ranks"])
            show(f"{_line('  ' + mode, scores)}   found at {ranks}")
        show()
    show(f"Version {result['version']}, k = {result['k']}, queries: {result['queries']:,}")
    show(f"{'mode':8}{'recall':>8}{'nDCG':>8}{'MRR':>8}")
    for mode, scores in result["modes"].items():
        show(_line(mode, scores))


def _line(name: str, scores: dict[str, float]) -> str:
    return f"{name:8}{scores['recall']:8.3f}{scores['ndcg']:8.3f}{scores['mrr']:8.3f}"


def _short(text: str) -> str:
    return text and repr(text if len(text) <= _QUOTED_CHARS else text[:_QUOTED_CHARS] + "...")
