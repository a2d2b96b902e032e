"""The `recorpus` command. A command imports what it needs when it runs, so `--help` is quick."""

import importlib
import os
import sys
from collections.abc import Iterable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from recorpus.startup import collect_seldom, keep_arrow_from_pandas

GROUPS = {
    "Build a corpus": ("init", "run", "watch"),
    "Use it": ("search", "eval", "graph", "export", "sql"),
    "Look into it": ("status", "report", "recipe", "history", "diff", "explain"),
    "Take things back": ("rollback", "retract", "restore", "purge"),
    "Keep it in order": ("gc", "verify", "doctor"),
}
COMMANDS = tuple(name for names in GROUPS.values() for name in names)


class _Grouped(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for title, names in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(n.ljust(width), self.commands[n].get_short_help_str(200)) for n in names]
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
    """Keep a RAG corpus equal to a rebuild, at the cost of what changed.

    \b
      recorpus run ./documents       Build a corpus in .recorpus
      recorpus search "sick leave"   Search it
      recorpus run                   Catch up with what has changed
    """
    keep_arrow_from_pandas()


def application(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        cls=_Grouped,
        callback=_root,
        epilog="`recorpus COMMAND --help` lists a command's options.",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in names:
        app.command(name)(importlib.import_module(f"recorpus.cli.{name}").command)
    return app


def main() -> None:
    os.environ.setdefault("RUST_LOG", "error")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin as NumPy loads.
    invoked = [name for name in sys.argv[1:2] if name in COMMANDS]
    collect_seldom()
    application(invoked or COMMANDS)(prog_name="recorpus")
