from typing import Annotated, Any

import typer

from recorpus.cli.diff import show_diff
from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri
from recorpus.cli.output import counted, failures, show, show_json


def command(
    version: Annotated[
        int | None, typer.Argument(help="Show all that this version changed.")
    ] = None,
    store: StoreUri = DEFAULT_STORE,
    as_json: Json = False,
) -> None:
    """List the retained versions."""
    from recorpus.history.diff import record, summary
    from recorpus.store.store import Store

    with failures(as_json):
        kept = Store(store)
        kept.snapshot()
        rows = [record(kept, version)] if version else list(map(summary, kept.versions()))
        if as_json:
            show_json(rows[0] if version else {"versions": rows})
            return
        for row in rows:
            show(_line(row))
            if row.get("changes"):
                show_diff(row["changes"])


def _line(row: dict[str, Any]) -> str:
    action = f"rollback to {row['to']}" if "to" in row else row["command"]
    changed = [
        f"{row[name]:,} {name}" for name in ("new", "updated", "renamed", "deleted") if row[name]
    ]
    size = counted(row["totals"]["documents"], "document")
    return (
        f"{row['version']:>4}  {row['published_at']}  {row['digest'][:12]}  {size}  "
        f"{action}: {', '.join(changed) or 'no change'}"
    )
