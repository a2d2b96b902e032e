"""What other packages add through entry points."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

from recorpus.errors import RecorpusError, UsageError

Group = Literal["formats", "embedders", "extractors", "sinks"]


class PluginFailed(RecorpusError):
    """A plug-in raised an exception."""


@functools.cache
def _entries(group: Group) -> tuple[EntryPoint, ...]:
    return tuple(entry_points(group=f"recorpus.{group}"))


@functools.cache
def installed(group: Group) -> dict[str, EntryPoint]:
    """By name. Nothing is imported."""
    return {entry.name: entry for entry in _entries(group)}


def load(group: Group, name: str) -> Any:
    entries = [entry for entry in _entries(group) if entry.name == name]
    if not entries:
        raise UsageError(
            f"The plug-in {name} is not installed: no package here has that entry point in "
            f"recorpus.{group}. Installed: {', '.join(sorted(installed(group))) or 'none'}."
        )
    entry, *others = entries
    if others:
        packages = sorted(each.dist.name for each in entries if each.dist)
        raise UsageError(
            f"The packages {' and '.join(packages)} each add {name} to recorpus.{group}. "
            "Uninstall all but one."
        )
    try:
        return entry.load()
    except Exception as error:
        raise UsageError(f"The plug-in {name} ({entry.value}) does not load: {error!r}.") from error


def load_stage(group: Group, name: str, method: str) -> Any:
    """A class whose results are stored, and so needs a fingerprint."""
    plugin = load(group, name)
    require(
        name,
        isinstance(plugin, type) and callable(getattr(plugin, method, None)),
        f"to be a class with the method `{method}`",
    )
    found = getattr(plugin, "fingerprint", None)
    require(
        name,
        isinstance(found, str) and found,
        "a `fingerprint`: a string on its class that changes whenever its output may change",
    )
    return plugin


def require(name: str, met: object, need: str) -> None:
    if not met:
        raise UsageError(f"The plug-in {name} needs {need}.")


def is_list(values: object, kind: type) -> bool:
    return isinstance(values, list | tuple) and all(isinstance(value, kind) for value in values)


def wrong_output(name: str, found: str) -> RecorpusError:
    return RecorpusError(f"The plug-in {name} returned {found}. Nothing of that was stored.")


@contextmanager
def blaming(name: str, action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise PluginFailed(f"The plug-in {name} failed to {action}: {error!r}.") from error
