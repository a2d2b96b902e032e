"""Turns a tree of values into settings, or into one message that names each wrong key."""

import difflib
import typing
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from recorpus.errors import UsageError
from recorpus.recipe.settings import Settings


def validate(tree: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        raise UsageError(" ".join(map(_explain, error.errors()))) from None


def _explain(problem: Mapping[str, Any]) -> str:
    parts, value = [str(part) for part in problem["loc"]], problem["input"]
    if problem["type"] == "extra_forbidden":
        while isinstance(value, dict) and value:
            name, value = next(iter(value.items()))
            parts.append(name)
        key, known = ".".join(parts), list(_keys(Settings, parts[1] if parts[1:] else "NAME"))
        return (
            f"Unknown setting {key}. Did you mean {difflib.get_close_matches(key, known, 1, 0)[0]}?"
        )
    key = ".".join(parts).removesuffix(".[key]")
    if problem["type"] == "missing":
        return f"Setting {key} is missing."
    reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not key:
        return f"Setting {reason}."
    # A sink's value may be a secret, typed in the wrong place.
    shown = "" if isinstance(value, dict) or parts[0] == "sinks" else f" (it is {value!r})"
    return f"Setting {key}: {reason}{shown}."


def _keys(group: type[BaseModel], entry: str) -> Iterator[str]:
    """Every dotted key below a group, with `entry` for the names that users choose."""
    for name, field in group.model_fields.items():
        inner, prefix = field.annotation, name
        if typing.get_origin(inner) is dict:
            inner, prefix = typing.get_args(inner)[1], f"{name}.{entry}"
        if isinstance(inner, type) and issubclass(inner, BaseModel):
            yield from (f"{prefix}.{key}" for key in _keys(inner, entry))
        else:
            yield name
