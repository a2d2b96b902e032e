"""How the commands that publish tell of sinks."""

from typing import Any

import typer

RUN_AGAIN = 3


def sink_line(sink: dict[str, Any]) -> str:
    if sink["behind"]:
        return f"{sink['name']} is behind: {sink['error']}"
    return f"{sink['name']} holds version {sink['version']}, in {sink['kind']} {sink['table']}"


def exit_if_behind(sinks: list[dict[str, Any]]) -> None:
    if any(sink["behind"] for sink in sinks):
        raise typer.Exit(RUN_AGAIN)
