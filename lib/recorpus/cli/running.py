"""What the commands that do a run share: starting it, and telling of it."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from recorpus.cli.options import DEFAULT_RECIPE, DEFAULT_STORE
from recorpus.cli.output import counted, document_name, failures, say, show, show_json
from recorpus.cli.sinks import RUN_AGAIN

if TYPE_CHECKING:
    from recorpus.options import Options
    from recorpus.report import Report

ITEMS_SHOWN = 20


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
                if not options.restore:
                    refuse_unread_recipe("run", store, options)
                run(Store(store), options, report, machines)
        finally:
            if metrics:
                measure(report, store, metrics)
            if not (as_json or summary_only):
                list_files(report, None if verbose or options.dry_run else ITEMS_SHOWN, verbose)
        if as_json:
            show_json(described())
        (say if as_json else show)(summary(report))
    if report.run_again:
        raise typer.Exit(RUN_AGAIN)


def refuse_unread_recipe(command: str, store: str, options: "Options") -> None:
    from recorpus.recipe.unread import refuse_unread
    from recorpus.store.store import Store

    file = Path(DEFAULT_RECIPE)
    if options.config is None and os.access(file, os.R_OK) and file.is_file():
        latest = Store(store).latest
        following = with_config(command, options.source, file, store)
        refuse_unread(file, latest.recipe.given if latest else None, options, following)


def with_config(command: str, source: str | None, file: Path, store: str) -> str:
    """The command line that reads `file`."""
    words = ["recorpus", command, *filter(None, [source]), "--config", str(file)]
    return shlex.join(words + ["--store", store] * (store != DEFAULT_STORE))


def measure(report: "Report", store: str, target: str) -> None:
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


def list_files(report: "Report", most: int | None, verbose: bool) -> None:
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
