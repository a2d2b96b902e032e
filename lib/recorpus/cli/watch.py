import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from recorpus.cancel import Cancelled
from recorpus.cli.options import DEFAULT_STORE, Config, Json, Overrides, Source, StoreUri, flag
from recorpus.cli.output import failures, log_as_json, say, show, show_json
from recorpus.cli.run import _ITEMS_SHOWN, _list, _measure, summary

if TYPE_CHECKING:
    from recorpus.report import Report


def _seconds(help: str, least: float = 0) -> Any:
    return typer.Option(metavar="SECONDS", min=least, help=help)


def command(
    source: Source = None,
    store: StoreUri = DEFAULT_STORE,
    config: Config = None,
    overrides: Overrides = None,
    debounce: Annotated[float, _seconds("Run when the files have been quiet this long.")] = 0.1,
    max_wait: Annotated[float, _seconds("Run after this long, quiet or not.")] = 5,
    interval: Annotated[
        float | None,
        _seconds("Scan this often anyway. Default: 30 with a source on S3, else 300.", 0.1),
    ] = None,
    summary_only: Annotated[bool, flag("--summary-only", "List no files.")] = False,
    allow_mass_delete: Annotated[
        bool, flag("--allow-mass-delete", "Let the first run publish though much is gone.")
    ] = False,
    relocate: Annotated[bool, flag("--relocate", "Accept a new place for a source.")] = False,
    release: Annotated[bool, flag("--release", "Resume runs after a past rollback.")] = False,
    strict: Annotated[bool, flag("--strict", "Publish nothing while any file fails.")] = False,
    events: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write progress here, as JSON lines.")
    ] = None,
    metrics: Annotated[
        str | None,
        typer.Option(metavar="FILE_OR_URL", help="Write Prometheus metrics after every run."),
    ] = None,
    log_format: Annotated[
        Literal["text", "json"], typer.Option(help="How messages on standard error are written.")
    ] = "text",
    as_json: Json = False,
) -> None:
    """Run now, and again whenever a source changes. Ctrl-C ends it."""
    from recorpus.cli.bars import Display
    from recorpus.options import Options
    from recorpus.report import Report
    from recorpus.watch.loop import Watch
    from recorpus.watch.schedule import Pace

    options = Options(
        *(source, config, overrides or ()),
        allow_mass_delete=allow_mass_delete,
        relocate=relocate,
        release=release,
        strict=strict,
    )
    if log_format == "json":
        log_as_json()

    def on_run(report: Report, news: Report | None) -> None:
        if metrics:
            _measure(report, store, metrics)
        if news:
            _tell(report, news, as_json, summary_only)

    with failures(as_json, lambda error: Report(error=error).to_json()), Display(events) as display:
        outputs = [os.fstat(1), os.fstat(2), *([events.stat()] if events else [])]
        try:
            Watch(store, options, display, on_run).forever(
                Pace(debounce, max_wait, interval), outputs
            )
        except Cancelled as stop:
            say("Stopped watching.")
            raise typer.Exit(stop.exit_code) from None


def _tell(report: "Report", news: "Report", as_json: bool, summary_only: bool) -> None:
    if as_json:
        show_json(report.to_json(summary_only=summary_only))
    if report.outcome == "failed":
        say(f"recorpus: {report.error} The watch goes on, and tries again.", "error")
        return
    if not (as_json or summary_only):
        _list(news, _ITEMS_SHOWN, False)
    (say if as_json else show)(summary(report))
