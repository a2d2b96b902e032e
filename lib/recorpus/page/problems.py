"""The files that failed, could not be read or carry a warning, grouped by what to do about them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.page.remedies import OTHER, REMEDIES, Remedy, remedy
from recorpus.plan.columns import put
from recorpus.plan.retractions import uncovered
from recorpus.store import listing_cache
from recorpus.store.store import Store

_FILES_LISTED = 20
_ALL = (*REMEDIES, OTHER)


@dataclass(frozen=True)
class Problem:
    kind: str
    remedy: Remedy
    count: int
    files: list[dict[str, Any]]
    """The first few."""


def problems(store: Store, manifest: pa.Table, *, latest: bool) -> list[Problem]:
    """What could not be read is known only of the last run."""
    cache = listing_cache.load(store) if latest else listing_cache.SCHEMA.empty_table()
    cache = uncovered(cache, store.retractions)
    warnings = manifest["warnings"].combine_chunks()
    warned = manifest.select(["source", "path"]).take(pc.list_parent_indices(warnings))
    return [
        *_grouped("error", manifest, manifest["error"]),
        *_grouped("unreadable", cache, cache["unreadable"]),
        *_grouped("warning", warned, warnings.flatten()),
    ]


def _grouped(kind: str, files: pa.Table, messages: pa.Array) -> Iterator[Problem]:
    rows = put(files.select(["source", "path"]), message=messages).drop_null()
    distinct = pc.dictionary_encode(rows["message"].combine_chunks())
    found = np.array([_ALL.index(remedy(text)) for text in distinct.dictionary.to_pylist()], int)
    groups = found[np.asarray(distinct.indices)]
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        listed = rows.take(members[:_FILES_LISTED]).to_pylist()
        yield Problem(kind, _ALL[group], len(members), listed)
