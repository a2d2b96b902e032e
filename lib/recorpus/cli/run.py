from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from recorpus.cli.options import DEFAULT_STORE, Config, Json, Overrides, Source, StoreUri, flag
from recorpus.cli.output import counted, document_name, failures, log_as_json, say, show, show_json
from recorpus.cli.sinks import RUN_AGAIN

if TYPE_CHECKING:
    from recorpus.options import Options
    from recorpus.report import Report

_ITEMS_SHOWN = 20


def command(
    source: Source = None,
    store: StoreUri = DEFAULT_STORE,
    config: Config = None,
    overrides: Overrides = None,
    dry_run: Annotated[bool, flag("--dry-run", "Say what would change. Write nothing.")] = False,
    verbose: Annotated[bool, flag("--verbose", "List every file, unchanged ones too.")] = False,
    summary_only: Annotated[bool, flag("--summary-only", "List no files.")] = False,
    force: Annotated[bool, flag("--force-reingest", "Use no stored result.")] = False,
    allow_mass_delete: Annotated[
        bool, flag("--allow-mass-delete", "Publish even if much of a source is gone.")
    ] = False,
    relocate: Annotated[bool, flag("--relocate", "Accept a new place for a source.")] = False,
    release: Annotated[bool, flag("--release", "Resume runs after a rollback.")] = False,
    strict: Annotated[bool, flag("--strict", "Publish nothing if any file fails.")] = False,
    events: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write progress here, as JSON lines.")
    ] = None,
    metrics: Annotated[
        str | None,
        typer.Option(
            metavar="FILE_OR_URL", help="Write Prometheus metrics to a file or a Pushgateway."
        ),
    ] = None,
    log_format: Annotated[
        Literal["text", "json"], typer.Option(help="How messages on standard error are written.")
    ] = "text",
    as_json: Json = False,
) -> None:
    """Bring the store up to date with its sources."""
    from recorpus.options import Options

    options = Options(
        source,
        config,
        overrides or (),
        dry_run,
        force,
        allow_mass_delete,
        relocate,
        release,
        strict,
    )
    if log_format == "json":
        log_as_json()
    perform(store, options, as_json, events, metrics, verbose=verbose, summary_only=summary_only)


def perform(
    store: str,
    options: "Options",
    as_json: bool,
    events: Path | None = None,
    metrics: str | None = None,
    *,
    verbose: bool = False,
    summary_only: bool = False,
) -> None:
    from recorpus.cli.bars import Display
    from recorpus.machines import Machines
    from recorpus.report import Report
    from recorpus.run import run
    from recorpus.store.store import Store

    report = Report()

    def described(error: str | None = None) -> object:
        report.error = error
        return report.to_json(verbose=verbose, summary_only=summary_only)

    with failures(as_json, described):
        try:
            with (
                Display(events) as report.progress.observer,
                report.recording(),
                Machines() as machines,
            ):
                run(Store(store), options, report, machines)
        finally:
            if metrics:
                _measure(report, store, metrics)
            if not (as_json or summary_only):
                _list(report, None if verbose or options.dry_run else _ITEMS_SHOWN, verbose)
        if as_json:
            show_json(described())
        (say if as_json else show)(summary(report))
    if report.run_again:
        raise typer.Exit(RUN_AGAIN)


def _measure(report: "Report", store: str, target: str) -> None:
    from recorpus.metrics import deliver

    try:
        deliver(report, store, target)
    except (OSError, ValueError) as error:  # The corpus is right whether or not anyone is told.
        say(f"The metrics were not delivered: {error}", "warning")


def summary(report: "Report") -> str:
    counts, work = report.counts, report.progress.work
    head = {
        "published": f"Published version {report.version}",
        "unchanged": f"Version {report.version} is up to date",
        "dry-run": "Dry run",
    }[report.outcome]
    parts = [
        counted(number, "error") if name == "errors" else f"{number:,} {name}"
        for name, number in counts.items()
        if number and name != "scanned"
    ]
    line = f"{head}: {', '.join(parts) or 'no files'}"
    if work.chunks_embedded:
        line += f"; embedded {counted(work.chunks_embedded, 'chunk')}"
    for sink in report.sinks:
        if rows := sink["upserted"] + sink["updated"] + sink["deleted"]:
            line += f"; sent {counted(rows, 'row')} to {sink['name']}"
    left = [counted(report.unreadable, "unreadable file")] * bool(report.unreadable)
    left += [f"the sink {name}" for name in report.behind]
    again = f" Run again for {' and '.join(left)}." * report.run_again
    return f"{line} ({report.progress.elapsed():.1f} s).{again}"


def _list(report: "Report", most: int | None, verbose: bool) -> None:
    """Errors and warnings are always listed, however many other files there are."""
    routine = 0
    for batch in report.items(verbose=verbose).to_batches(10_000):
        for item in batch.to_pylist():
            notes = [item["error"]] if item["error"] else item["warnings"] or []
            routine += not notes
            if notes or most is None or routine <= most:
                name = document_name(item["source"], item["path"])
                show(f"{item['status']:9} {name} ({'; '.join(notes) or item['reason']})")
    if most is not None and routine > most:
        show(f"and {routine - most:,} more; --verbose lists all")
