import dataclasses
from typing import Annotated

import typer

from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri, flag
from recorpus.cli.output import counted, failures, show, show_json
from recorpus.errors import UsageError


def command(
    store: StoreUri = DEFAULT_STORE,
    keep: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Versions to keep, in place of retention.versions."),
    ] = None,
    erase: Annotated[
        bool, flag("--erase", "Delete a versioned bucket's noncurrent objects too.")
    ] = False,
    spare_readers: Annotated[
        bool,
        flag("--spare-readers", "Leave until next time the files that other tools may be reading."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Drop versions past retention and results that nothing uses, and compact."""
    from recorpus.store.store import Store
    from recorpus.upkeep.gc import gc

    with failures(as_json):
        if erase and spare_readers:
            raise UsageError("--spare-readers leaves files that --erase must delete. Choose one.")
        done = gc(Store(store), keep, erase=erase, spare_readers=spare_readers)
        if as_json:
            show_json(dataclasses.asdict(done))
        else:
            show(
                f"Kept {counted(done.versions_kept, 'version')}. Dropped {done.versions_dropped:,} "
                f"and {counted(done.results_dropped, 'unused result')}. Deleted "
                f"{counted(done.files_deleted, 'file')} ({done.bytes_deleted / 1e6:,.1f} MB)."
            )
