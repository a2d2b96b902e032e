import dataclasses

import typer

from recorpus.cli.options import DEFAULT_STORE, Config, Json, Overrides, Source, StoreUri
from recorpus.cli.output import failures, show, show_json


def command(
    source: Source = None,
    store: StoreUri = DEFAULT_STORE,
    config: Config = None,
    overrides: Overrides = None,
    as_json: Json = False,
) -> None:
    """Check the store, sources, sinks, credentials, models, engines and batch invariance."""
    from recorpus.options import Options
    from recorpus.proof.doctor import examine
    from recorpus.store.store import Store

    findings = []
    with failures(as_json):
        for finding in examine(Store(store), Options(source, config, overrides or ())):
            findings.append(finding)
            if not as_json:
                show(f"{'ok' if finding.ok else 'PROBLEM':8} {finding.check}: {finding.detail}")
        ok = all(finding.ok for finding in findings)
        if as_json:
            show_json({"ok": ok, "findings": list(map(dataclasses.asdict, findings))})
    if not ok:
        raise typer.Exit(1)
