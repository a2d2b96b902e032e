"""`--where KEY=VALUE`."""

import fnmatch
import json
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.errors import UsageError
from recorpus.plan.columns import Mask, mask

_COLUMNS = ("source", "path", "format", "title")


def allowed(documents: pa.Table, chunks: pa.Table, conditions: Sequence[str]) -> Mask:
    """The thin chunks that meet every condition. One whose document lacks a key does not."""
    passing = np.ones(len(chunks), bool)
    for condition in conditions:
        key, equals, wanted = unicodedata.normalize("NFC", condition).partition("=")
        if not equals or not key:
            raise UsageError(f"--where takes KEY=VALUE, not {condition!r}.")
        if key == "flags":
            passing &= _flagged(chunks["flags"], wanted)
            continue
        column = documents[key if key in _COLUMNS else "metadata"].combine_chunks()
        distinct = pc.dictionary_encode(column)
        verdicts = [_meets(key, found, wanted) for found in distinct.dictionary.to_pylist()]
        passing &= np.array(verdicts, bool)[np.asarray(distinct.indices.take(chunks["document"]))]
    return passing


def _flagged(flags: pa.ChunkedArray, wanted: str) -> Mask:
    if wanted == "none":
        return mask(pc.equal(pc.list_value_length(flags), 0))
    owners = pc.list_parent_indices(flags).filter(pc.equal(pc.list_flatten(flags), wanted))
    return np.isin(np.arange(len(flags)), owners)


def _meets(key: str, found: str, wanted: str) -> bool:
    if key == "path":
        found = unicodedata.normalize("NFC", found)
        return found == wanted or fnmatch.fnmatchcase(found, wanted)
    if key in _COLUMNS:
        return found == wanted
    return _holds(json.loads(found), key.removeprefix("metadata."), wanted)


def _holds(value: Any, key: str, wanted: str) -> bool:
    """A dotted key reaches into objects, and a list matches if any of its items does."""
    if isinstance(value, list):
        return any(_holds(item, key, wanted) for item in value)
    if isinstance(value, dict):
        return any(
            _holds(inner, key[len(name) + 1 :], wanted)
            for name, inner in value.items()
            if key == name or key.startswith(name + ".")
        )
    return not key and (value if isinstance(value, str) else json.dumps(value)) == wanted
