import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri, flag
from recorpus.cli.output import counted, document_name, failures, say, show, show_json
from recorpus.errors import UsageError

_ENTITIES_SHOWN = 10


def command(
    first: Annotated[
        int, typer.Argument(metavar="A", help="A version. With --chunks, 0 is nothing.")
    ],
    second: Annotated[int, typer.Argument(metavar="B", help="Another.")],
    store: StoreUri = DEFAULT_STORE,
    chunks: Annotated[
        bool, flag("--chunks", "Print the rows that turn A's chunks into B's, as JSON lines.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write those rows to a .jsonl, .parquet or .arrow file."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the settings, documents, chunks and entities that differ between two versions."""
    from recorpus.history.diff import diff
    from recorpus.store.store import Store

    with failures(as_json):
        if chunks:
            _feed(store, first, second, output, as_json)
        elif output:
            raise UsageError("--output goes with --chunks.")
        else:
            (show_json if as_json else show_diff)(diff(Store(store), first, second))


def _feed(uri: str, first: int, second: int, output: Path | None, as_json: bool) -> None:
    from recorpus.deliver.feed_files import write_file, write_lines
    from recorpus.history.diff import changed_chunks, lost_to_purge
    from recorpus.store.store import Store

    batches = changed_chunks(store := Store(uri), first, second)
    if first and (lost := lost_to_purge(store, first)):
        say(
            f"A purge has erased {counted(lost, 'document')} from version {first}, so this feed "
            f"cannot name their chunks. To be rid of them, load `diff 0 {second} --chunks` afresh.",
            "warning",
        )
    if not output:
        write_lines(batches, sys.stdout.buffer)
    elif as_json:
        show_json({"file": str(output), "rows": write_file(batches, output)})
    else:
        show(f"Wrote {counted(write_file(batches, output), 'row')} to {output}.")


def show_diff(found: dict[str, Any]) -> None:
    for key, (old, new) in found["settings"].items():
        show(f"setting   {key}: {old} -> {new}")
    for item in found["documents"]:
        reason = item["error"] or item["reason"]
        if item["previous_path"]:
            reason = "was " + document_name(item["previous_source"], item["previous_path"])
        show(f"{item['status']:9} {document_name(item['source'], item['path'])} ({reason})")
    show("chunks    " + ", ".join(f"{len(rows):,} {how}" for how, rows in found["chunks"].items()))
    for how, names in found["entities"].items():
        if names:
            more = ", ..." * (len(names) > _ENTITIES_SHOWN)
            show(f"entities  {len(names):,} {how}: {', '.join(names[:_ENTITIES_SHOWN])}{more}")
