"""Options that several commands take."""

from typing import Annotated

import typer

DEFAULT_STORE = ".recorpus"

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
