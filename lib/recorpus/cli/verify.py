from typing import Annotated, Any

import typer

from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri, flag
from recorpus.cli.output import counted, failures, say, show, show_json, shown
from recorpus.cli.running import summary

_DIFFERENCES_SHOWN = 10


def command(
    store: StoreUri = DEFAULT_STORE,
    sample: Annotated[
        int, typer.Option(min=0, metavar="N", help="How many documents to recompute.")
    ] = 20,
    full: Annotated[bool, flag("--full", "Rebuild everything, the graph included.")] = False,
    repair: Annotated[
        bool, flag("--repair", "First drop what is damaged, and run to make it again.")
    ] = False,
    release: Annotated[bool, flag("--release", "Let that run end a rollback's hold.")] = False,
    scratch: Annotated[
        str | None,
        typer.Option(metavar="PATH_OR_S3_URI", help="Rebuild here, on the recipe's own cluster."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Check every stored byte, recompute documents from their source, and compare."""
    from recorpus.cli.bars import working
    from recorpus.progress import Progress
    from recorpus.proof import repair as repairing
    from recorpus.proof.verify import verify
    from recorpus.report import Report
    from recorpus.store.store import Store

    with failures(as_json), working(ends_at_publish=False) as (machines, progress):
        kept, repaired = Store(store), {}
        if repair:
            report = Report(Progress(progress.observer))
            dropped = repairing.repair(kept, report, machines, release=release)
            repaired = {"repair": report.to_json(summary_only=True), "versions_dropped": dropped}
            say(summary(report))
            for number in dropped:
                say(f"Dropped version {number}, since some of its results are lost for good.")
        result = verify(kept, None if full else sample, machines, progress, scratch)
        (show_json if as_json else _show)(result | repaired)
    if not result["ok"]:
        raise typer.Exit(1)


def _show(result: dict[str, Any]) -> None:
    if hardware := result["other_hardware"]:
        show(f"Bits cannot be compared: the results were made on {hardware[0]}.")
        show(f"This is {hardware[1]}.")
        if cosine := result["lowest_cosine"]:
            show(f"Vectors were compared by cosine instead. The lowest is {cosine:.6f}.")
    for each in result["differences"][:_DIFFERENCES_SHOWN]:
        parts = [each["document"] and shown(each["document"]), each["field"], each["detail"]]
        show(f"{each['kind']:9} {': '.join(filter(None, parts))}")
    if result["ok"]:
        compared = counted(result["documents_compared"], "document")
        show(f"Version {result['version']} is whole, and agrees with a rebuild of {compared}.")
        for name in result["sinks"]:
            show(f"The sink {name} holds exactly its rows.")
    else:
        show(f"{counted(len(result['differences']), 'difference')}. {result['remedy']}")
