import dataclasses
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri, VersionNumber
from recorpus.cli.output import failures, say, show_json


def command(
    store: StoreUri = DEFAULT_STORE,
    dialect: Annotated[
        Literal["duckdb", "spark"], typer.Option(help="The engine that will run the statements.")
    ] = "duckdb",
    version: VersionNumber = None,
    ids: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Write chunk_id and the graph's ids here, and add them to the views.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Print views that give DuckDB or Spark a version as flat tables."""
    from recorpus.deliver.sql import views
    from recorpus.history.reading import opened
    from recorpus.store.store import Store

    with failures(as_json):
        kept = Store(store)
        found = views(kept.snapshot(version), dialect, ids, lambda: opened(kept, version))
        for notice in found.notices:
            say(notice, "warning")
        if as_json:
            show_json(dataclasses.asdict(found))
        else:
            sys.stdout.buffer.write(os.fsencode(found.script()))  # Paths keep their bytes.
            sys.stdout.buffer.flush()
