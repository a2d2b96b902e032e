import os
import re
import sys
import textwrap
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri, VersionNumber, flag
from recorpus.cli.output import failures, say, show, show_json
from recorpus.errors import BadContent, UsageError

_EXCERPT_CHARS, _LINE_CHARS, _INDENT = 400, 100, 3
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

Count = Annotated[int, typer.Option("-k", min=1, metavar="N", help="How many chunks.")]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Filter by source, path, format, title or metadata."),
]
Rerank = Annotated[bool, flag("--rerank", "Reorder the best chunks with a cross-encoder.")]
RerankModel = Annotated[
    str | None, typer.Option(metavar="NAME_OR_FOLDER", help="Rerank with this cross-encoder.")
]


def command(
    query: Annotated[str | None, typer.Argument(help="What to look for.")] = None,
    store: StoreUri = DEFAULT_STORE,
    mode: Annotated[
        Literal["hybrid", "bm25", "dense"], typer.Option(help="By words, by meaning, or both.")
    ] = "hybrid",
    k: Count = 10,
    where: Where = None,
    rerank: Rerank = False,
    rerank_model: RerankModel = None,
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
            searcher = Searcher(snapshot, asked)
            found = searcher.search(asked, mode, k, where or (), rerank_model or rerank)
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
    from recorpus.search.highlights import excerpt

    if not hits:
        say("Nothing matches.")
    marks = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"
    for rank, hit in enumerate(hits, 1):
        citation = hit["citation"].replace("\n", r"\n")
        show(f"{rank}. {citation} ({hit['score']:.4g})")
        pieces = excerpt(hit["text"], hit["highlights"], _EXCERPT_CHARS)
        if marks:
            _show_marked(pieces)
        else:
            plain, indent = "".join(piece for piece, _ in pieces), " " * _INDENT
            show(textwrap.fill(plain, _LINE_CHARS, initial_indent=indent, subsequent_indent=indent))
        show()


def _show_marked(pieces: list[tuple[str, bool]]) -> None:
    from rich.console import Console
    from rich.text import Text

    console, text = Console(), Text()
    for piece, matches in pieces:
        # Rich would pass a document's own escape codes on to the terminal.
        safe = _CONTROL.sub("?", piece).encode(console.encoding, "backslashreplace")
        text.append(safe.decode(console.encoding), "bold yellow" if matches else None)
    for line in text.wrap(console, max(min(console.width, _LINE_CHARS) - _INDENT, 1)):
        console.print(" " * _INDENT, line, sep="", soft_wrap=True)
