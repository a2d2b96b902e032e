"""The `recorpus` command. A command imports what it needs when it runs, so `--help` is quick."""

import importlib
import os
from typing import Annotated

import typer

from recorpus.startup import keep_arrow_from_pandas

COMMANDS = (
    *("init", "run", "watch", "search", "eval", "graph", "export", "sql"),
    *("status", "report", "recipe", "history", "diff", "explain"),
    *("rollback", "retract", "restore", "purge", "gc", "verify", "doctor"),
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"recorpus {version('recorpus')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Keep a RAG corpus equal to a rebuild, at the cost of what changed."""
    keep_arrow_from_pandas()


def application() -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in COMMANDS:
        app.command(name)(importlib.import_module(f"recorpus.cli.{name}").command)
    return app


def main() -> None:
    os.environ.setdefault("RUST_LOG", "error")
    application()(prog_name="recorpus")
