"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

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


def flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help)
