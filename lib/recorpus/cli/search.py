import sys
import textwrap
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri, VersionNumber
from recorpus.cli.output import document_name, failures, say, show, show_json
from recorpus.errors import BadContent, UsageError

_EXCERPT_CHARS = 400


def command(
    query: Annotated[str | None, typer.Argument(help="What to look for.")] = None,
    store: StoreUri = DEFAULT_STORE,
    mode: Annotated[
        Literal["hybrid", "bm25", "dense"], typer.Option(help="By words, by meaning, or both.")
    ] = "hybrid",
    k: Annotated[int, typer.Option("-k", min=1, metavar="N", help="How many chunks.")] = 10,
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE", help="Filter by source, path, format, title or metadata."
        ),
    ] = None,
    version: VersionNumber = None,
    queries: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="One query a line (- for standard input). Prints JSON lines."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Find the chunks that best match a query."""
    from recorpus.history.reading import opened
    from recorpus.search.searcher import Searcher
    from recorpus.store.store import Store

    with failures(as_json):
        if bool(query and query.strip()) == (queries is not None):
            raise UsageError("Give either a QUERY or --queries FILE.")
        asked = _read(queries) if queries else [str(query).encode(errors="replace").decode()]
        with opened(Store(store), version) as snapshot:
            found = Searcher(snapshot, asked).search(asked, mode, k, where or ())
        for text, hits in zip(asked, found, strict=True):
            if as_json or queries:
                show_json({"query": text, "hits": hits})
            else:
                _show(hits)


def _read(file: Path) -> list[str]:
    from recorpus import formats

    try:
        data = sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()
        text = "".join(section.text for section in formats.parse("text", data).sections)
    except (OSError, BadContent) as error:
        raise UsageError(f"Cannot read {file}: {getattr(error, 'strerror', error)}.") from None
    return [line.strip() for line in text.split("\n") if line.strip()]


def _show(hits: list[dict[str, Any]]) -> None:
    if not hits:
        say("Nothing matches.")
    for rank, hit in enumerate(hits, 1):
        place = ", ".join(filter(None, [document_name(hit["source"], hit["path"]), hit["section"]]))
        excerpt = " ".join(hit["text"].split())
        if len(excerpt) > _EXCERPT_CHARS:
            excerpt = excerpt[:_EXCERPT_CHARS] + "..."
        show(f"{rank}. {place} ({hit['score']:.4g})")
        show(textwrap.fill(excerpt, 100, initial_indent="   ", subsequent_indent="   ") + "\n")
