import os
from typing import TYPE_CHECKING, Annotated, Any

import typer

from recorpus.cancel import Cancelled
from recorpus.cli.options import (
    DEFAULT_STORE,
    AllowMassDelete,
    Config,
    Events,
    Json,
    LogFormat,
    Metrics,
    Overrides,
    Release,
    Relocate,
    Source,
    StoreUri,
    Strict,
    SummaryOnly,
)
from recorpus.cli.output import failures, log_as_json, say, show, show_json
from recorpus.cli.running import ITEMS_SHOWN, list_files, measure, refuse_unread_recipe, summary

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
    summary_only: SummaryOnly = False,
    allow_mass_delete: AllowMassDelete = False,
    relocate: Relocate = False,
    release: Release = False,
    strict: Strict = False,
    events: Events = None,
    metrics: Metrics = None,
    log_format: LogFormat = "text",
    as_json: Json = False,
) -> None:
    """Run now, and again whenever a source changes. Ctrl-C ends it.

    --allow-mass-delete, --relocate and --release hold only until the first run succeeds.
    """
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
            measure(report, store, metrics)
        if news:
            _tell(report, news, as_json, summary_only)

    with failures(as_json, lambda error: Report(error=error).to_json()), Display(events) as display:
        refuse_unread_recipe("watch", store, options)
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
        list_files(news, ITEMS_SHOWN, False)
    (say if as_json else show)(summary(report))
