"""Whether a store's files hold what was written to them. Needs no source and no model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.errors import DamagedStore
from recorpus.hashing import text_hash
from recorpus.plan.columns import Mask, mask
from recorpus.store import parquet
from recorpus.store.location import Location
from recorpus.store.parquet import DataFile
from recorpus.store.row_hash import result_hash, row_hashes
from recorpus.store.schemas import DOCUMENTS, TABLES, TEXTS
from recorpus.store.spec import TableSpec
from recorpus.store.store import Snapshot


@dataclass(frozen=True)
class Damage:
    table: str
    file: str
    problem: str
    keys: tuple[str, ...] = ()
    """Of the wrong rows, if the file can be read at all."""


def pinned_files(snapshot: Snapshot) -> Iterator[tuple[TableSpec, DataFile]]:
    for name in snapshot.version.pins:
        yield from ((TABLES[name], file) for file in snapshot.files(TABLES[name]))


def missing(snapshot: Snapshot) -> list[Damage]:
    """The quick check, from one listing."""
    sizes = dict(snapshot.store.location.walk())
    return [
        Damage(spec.name, file.name, "has the wrong size" if file.name in sizes else "is missing")
        for spec, file in pinned_files(snapshot)
        if sizes.get(file.name) != file.size
    ]


def damaged(snapshot: Snapshot) -> list[Damage]:
    """The full check, which reads every byte."""
    location = snapshot.store.location
    found = parquet.each(lambda pair: inspect(location, *pair), list(pinned_files(snapshot)))
    return [damage for damage in found if damage]


def inspect(location: Location, spec: TableSpec, file: DataFile) -> Damage | None:
    try:
        rows = parquet.read(location, file, spec.schema.names).cast(spec.schema)
    except DamagedStore as error:
        return Damage(spec.name, file.name, error.problem)
    except ValueError:
        return Damage(spec.name, file.name, "has the wrong columns")
    if spec.key and (wrong := ~_sound(spec, rows)).any():
        keys = tuple(rows[spec.key].filter(wrong).to_pylist())
        return Damage(
            spec.name, file.name, f"has rows that differ from their hashes ({len(keys)})", keys
        )
    if file.rows not in (None, len(rows)):
        return Damage(spec.name, file.name, f"has {len(rows)} rows, not {file.rows}")
    return None


def _sound(spec: TableSpec, rows: pa.Table) -> Mask:
    if not len(rows):
        return np.ones(0, bool)
    if spec == TEXTS:
        stored, computed = rows["text_hash"], pa.array(map(text_hash, rows["text"].to_pylist()))
    elif spec == DOCUMENTS:
        stored, computed = rows["result_hash"], pa.array(map(result_hash, rows.to_pylist()))
    else:
        stored, computed = rows["row_hash"], row_hashes(spec, rows)
    return mask(pc.equal(stored, computed))
