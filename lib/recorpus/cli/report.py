from pathlib import Path
from typing import Annotated

import typer

from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri, VersionNumber
from recorpus.cli.output import failures, show, show_json


def command(
    file: Annotated[Path, typer.Argument(help="Where the page goes.")] = Path(
        "recorpus-report.html"
    ),
    store: StoreUri = DEFAULT_STORE,
    version: VersionNumber = None,
    as_json: Json = False,
) -> None:
    """Write a web page on a version: changes, errors, work, history and graph."""
    from recorpus.page import write_page
    from recorpus.store.store import Store

    with failures(as_json):
        number = write_page(Store(store), file, version)
        if as_json:
            show_json({"version": number, "file": str(file)})
        else:
            show(f"Wrote the report of version {number} to {file}.")
