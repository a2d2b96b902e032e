"""A recipe that `init` wrote and a run was not given. Its redaction would be off, unnoticed."""

import dataclasses
from pathlib import Path
from typing import Any

from recorpus.errors import RecorpusError, UsageError
from recorpus.options import Options
from recorpus.recipe.compose import compose
from recorpus.recipe.settings import Settings

_MARK = b"# A recorpus recipe. A run reads it only when"
"""How `init` begins a file. One of the same name that someone wrote may serve any purpose."""


def refuse_unread(file: Path, remembered: Settings | None, options: Options, command: str) -> None:
    """`command` is the one that would read the file."""
    if _MARK not in file.read_bytes().replace(b"\0", b""):  # An editor may have saved UTF-16.
        return
    without = _keys(remembered, options)
    given = _keys(remembered, dataclasses.replace(options, config=file))
    if given == without:
        return
    names = sorted(key for key in given | without if given.get(key) != without.get(key))
    differing = f" ({', '.join(names)})" if given and without else ""
    raise UsageError(
        f"{file} has settings that this run would not use{differing}, so nothing was done. "
        f"To use them, add --config: `{command}`. To go without them, rename the file."
    )


def _keys(remembered: Settings | None, options: Options) -> dict[str, Any]:
    """Empty if the settings are wrong, which the run that uses them will explain."""
    try:
        settings = compose(remembered, dataclasses.replace(options, relocate=True))
    except RecorpusError:
        return {}
    groups = settings.model_dump().items()
    return {f"{group}.{key}": value for group, keys in groups for key, value in keys.items()}
