from typing import Annotated, Any

import typer

from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri
from recorpus.cli.output import document_name, failures, show, show_json

_ENTITIES_SHOWN = 10


def command(
    first: Annotated[int, typer.Argument(metavar="A", help="A version.")],
    second: Annotated[int, typer.Argument(metavar="B", help="Another.")],
    store: StoreUri = DEFAULT_STORE,
    as_json: Json = False,
) -> None:
    """Show the settings, documents, chunks and entities that differ between two versions."""
    from recorpus.history.diff import diff
    from recorpus.store.store import Store

    with failures(as_json):
        (show_json if as_json else show_diff)(diff(Store(store), first, second))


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
