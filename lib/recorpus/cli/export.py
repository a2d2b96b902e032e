from pathlib import Path
from typing import Annotated

import typer

from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri, VersionNumber
from recorpus.cli.output import counted, failures, show, show_json


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the files go.")],
    store: StoreUri = DEFAULT_STORE,
    version: VersionNumber = None,
    shard_rows: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Split the corpus files every N chunks.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a version as JSON lines and Parquet."""
    from recorpus.deliver.export import export
    from recorpus.history.reading import opened
    from recorpus.store.store import Store

    with failures(as_json), opened(Store(store), version) as snapshot:
        files = export(snapshot, folder, shard_rows)
        published = snapshot.version
        if as_json:
            names = [file.name for file in files]
            show_json({"version": published.number, "digest": published.digest, "files": names})
        else:
            show(f"Wrote version {published.number} to {folder}: {counted(len(files), 'file')}.")
