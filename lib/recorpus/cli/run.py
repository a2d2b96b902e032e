from typing import Annotated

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
    flag,
)
from recorpus.cli.output import log_as_json
from recorpus.cli.running import perform


def command(
    source: Source = None,
    store: StoreUri = DEFAULT_STORE,
    config: Config = None,
    overrides: Overrides = None,
    dry_run: Annotated[bool, flag("--dry-run", "Say what would change. Write nothing.")] = False,
    verbose: Annotated[bool, flag("--verbose", "List every file, unchanged ones too.")] = False,
    summary_only: SummaryOnly = False,
    force: Annotated[bool, flag("--force-reingest", "Use no stored result.")] = False,
    allow_mass_delete: AllowMassDelete = False,
    relocate: Relocate = False,
    release: Release = False,
    strict: Strict = False,
    events: Events = None,
    metrics: Metrics = None,
    log_format: LogFormat = "text",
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
