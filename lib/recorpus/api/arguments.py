"""Python values as the `KEY=VALUE` texts that the commands take, so that both mean the same."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from recorpus.errors import UsageError

Where = Mapping[str, str | int | float | bool] | Sequence[str]


def overrides(settings: Mapping[str, Any]) -> list[str]:
    if not isinstance(settings, Mapping):
        raise UsageError("`settings` takes a dict. Pass a TOML file as `config`.")
    return [f"{key}={_toml(value, key)}" for key, value in settings.items()]


def conditions(where: Where) -> list[str]:
    if not isinstance(where, Mapping):
        return [where] if isinstance(where, str) else list(where)
    for key, value in where.items():
        # Either would quietly become another filter than the one meant.
        if "=" in key or not isinstance(value, str | int | float):
            raise UsageError(
                f"where[{key!r}] needs a key without '=', and one string, number or bool."
            )
    return [f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in where.items()]


def _toml(value: object, key: str) -> str:
    match value:
        case Mapping():
            pairs = (f"{_toml(k, key)} = {_toml(v, f'{key}.{k}')}" for k, v in value.items())
            return "{" + ", ".join(pairs) + "}"
        case list() | tuple():
            return "[" + ", ".join(_toml(item, key) for item in value) + "]"
        case os.PathLike():
            return _toml(os.fspath(value), key)
        case str() | int() | float():
            return json.dumps(value, ensure_ascii=False)
    hint = ' For no model, give "none".' if value is None and key.endswith("model") else ""
    raise UsageError(f"Setting {key} cannot be {value!r}.{hint}")
