"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

DEFAULT_STORE = ".recorpus"
DEFAULT_RECIPE = "recorpus.toml"


def _setting_keys() -> list[str]:
    from recorpus.recipe.template import groups

    return [
        f"{group}{'.main' * named}.{key}"
        for group, model, named in groups()
        for key in model.model_fields
    ]


def flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


StoreUri = Annotated[
    str,
    typer.Option(
        "--store",
        envvar="RECORPUS_STORE",
        metavar="PATH_OR_S3_URI",
        help="Where the corpus is kept.",
    ),
]
Json = Annotated[
    bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")
]
VersionNumber = Annotated[
    int | None, typer.Option("--version", metavar="N", help="A version other than the latest.")
]
Paths = Annotated[
    list[str],
    typer.Argument(metavar="PATH...", help="Documents or folders, as `path` or `source:path`."),
]
Config = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="A TOML recipe, in place of the remembered one."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change one setting.", autocompletion=_setting_keys
    ),
]
Source = Annotated[
    str | None, typer.Argument(help="A folder or s3:// prefix. The store remembers it.")
]
SummaryOnly = Annotated[bool, flag("--summary-only", "List no files.")]
AllowMassDelete = Annotated[
    bool, flag("--allow-mass-delete", "Publish even if much of a source is gone.")
]
Relocate = Annotated[bool, flag("--relocate", "Accept a new place for a source.")]
Release = Annotated[bool, flag("--release", "Resume runs after a rollback.")]
Strict = Annotated[bool, flag("--strict", "Publish nothing if any file fails.")]
Events = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write progress here, as JSON lines.")
]
Metrics = Annotated[
    str | None,
    typer.Option(
        metavar="FILE_OR_URL", help="Write Prometheus metrics to a file or a Pushgateway."
    ),
]
LogFormat = Annotated[
    Literal["text", "json"], typer.Option(help="How messages on standard error are written.")
]
