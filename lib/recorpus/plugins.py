"""What other packages add through entry points."""

import functools
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

from recorpus.errors import UsageError

Group = Literal["formats", "embedders", "extractors", "sinks"]


@functools.cache
def installed(group: Group) -> dict[str, EntryPoint]:
    """By name. Nothing is imported."""
    return {entry.name: entry for entry in entry_points(group=f"recorpus.{group}")}


def load(group: Group, name: str) -> Any:
    entry = installed(group)[name]
    try:
        return entry.load()
    except Exception as error:
        raise UsageError(f"The plug-in {name} ({entry.value}) does not load: {error!r}.") from error
