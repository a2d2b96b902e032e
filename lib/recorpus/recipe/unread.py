"""A recipe that `init` wrote and a run was not given. Its redaction would be off, unnoticed."""

import dataclasses
import json
from pathlib import Path

from recorpus.errors import RecorpusError, UsageError
from recorpus.options import Options
from recorpus.recipe.compose import compose
from recorpus.recipe.settings import Settings

MARK = "# A recorpus recipe. A run reads it only when"
"""How `init` begins a file. One of the same name that someone wrote may serve any purpose."""


def refuse_unread(file: Path, remembered: Settings | None, options: Options, command: str) -> None:
    """`command` is the one that would read the file."""
    if MARK.encode() not in file.read_bytes().replace(b"\0", b""):  # It may be saved as UTF-16.
        return
    without = _keys(remembered, options)
    given = _keys(remembered, dataclasses.replace(options, config=file))
    if given == without:
        return
    # Both values are shown, since it may be the file that is stale and would end a redaction.
    differences = [
        f" It has {key} = {given.get(key, 'nothing')}, not {without.get(key, 'nothing')}."
        for key in sorted(given | without)
        if given and without and given.get(key) != without.get(key)
    ]
    raise UsageError(
        f"{file} has settings that this run would not use, so nothing was done."
        f"{''.join(differences)} To use the file's, add --config: `{command}`. To go without "
        "them, rename the file, or let `init --force` write the store's settings to it."
    )


def _keys(remembered: Settings | None, options: Options) -> dict[str, str]:
    """Empty if the settings are wrong, which the run that uses them will explain."""
    try:
        settings = compose(remembered, dataclasses.replace(options, relocate=True))
    except RecorpusError:
        return {}
    return {
        f"{group}.{key}": json.dumps(value, sort_keys=True)
        for group, keys in settings.model_dump(exclude_none=True).items()
        for key, value in keys.items()
    }
