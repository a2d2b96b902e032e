from typing import Annotated, Any

from recorpus.cli.options import DEFAULT_STORE, Json, Paths, StoreUri, flag
from recorpus.cli.output import counted, failures, say, show, show_json, shown
from recorpus.cli.sinks import exit_if_behind


def command(
    paths: Paths,
    store: StoreUri = DEFAULT_STORE,
    yes: Annotated[bool, flag("--yes", "Erase. Without this, only show what would go.")] = False,
    delete_source: Annotated[bool, flag("--delete-source", "Delete the source file too.")] = False,
    as_json: Json = False,
) -> None:
    """Retract documents, and erase every edition of them from the store, its history and sinks."""
    from recorpus.cancel import Cancelled
    from recorpus.cli.bars import working
    from recorpus.store.store import Store
    from recorpus.upkeep.purge import preview, purge

    with failures(as_json):
        if yes:
            try:
                with working(ends_at_publish=False) as tools:
                    receipt = purge(Store(store), paths, *tools, delete_source=delete_source)
            except Cancelled as error:
                error.args = ("Cancelled. The purge may be unfinished: run it again.",)
                raise
        else:
            receipt = preview(Store(store), paths)
        (show_json if as_json else _show)(receipt)
        if not yes:
            say("Nothing was changed. Pass --yes to erase this for good.")
        exit_if_behind(receipt.get("sinks", []))


def _erased_from(sink: dict[str, Any]) -> tuple[str, str]:
    if not sink["behind"]:
        return "sink", f"erased from {sink['name']}"
    return "NOT ERASED", f"from the sink {sink['name']}, until a run reaches it: {sink['error']}"


def _show(receipt: dict[str, Any]) -> None:
    editions = counted(len(receipt["editions"]), "edition")
    chunks = counted(receipt["chunks_erased"], "chunk")
    versions = counted(len(receipt["versions"]), "version")
    lines = [
        *(("document", shown(name)) for name in receipt["documents"]),
        *(("also as", shown(name)) for name in receipt["other_names"]),
        ("erased" if receipt["purged"] else "would go", f"{editions} and {chunks}, in {versions}"),
        *(
            ("stays", f"{counted(each['chunks'], 'chunk')} that {shown(each['document'])} holds")
            for each in receipt["shared"]
        ),
    ]
    if receipt["purged"]:
        deleted = (
            counted(receipt["results_dropped"], "result"),
            counted(receipt["files_deleted"], "file"),
            counted(receipt["noncurrent_objects_deleted"], "noncurrent object"),
        )
        lines += [
            ("deleted", ", ".join(deleted)),
            ("source", "deleted" if receipt["source_deleted"] else "left alone, and kept out"),
            ("published", f"version {receipt['version']}"),
            ("checked", f"{receipt['checked_at']}: nothing is left in the store"),
            *map(_erased_from, receipt["sinks"]),
        ]
    for label, text in lines:
        show(f"{label:10} {text}")
