"""Whether a store's files hold what was written to them. Needs no source and no model."""

import dataclasses
from collections.abc import Sequence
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
    spec: TableSpec
    file: DataFile
    problem: str
    keys: tuple[str, ...] = ()
    """Of the rows that are wrong."""
    readable: DataFile | None = None
    """The file at its real size, if its other rows can be saved."""


def pinned(snapshot: Snapshot) -> list[tuple[TableSpec, DataFile]]:
    specs = (TABLES[name] for name in snapshot.version.pins)
    return [(spec, file) for spec in specs for file in snapshot.files(spec)]


def damaged(snapshot: Snapshot) -> list[Damage]:
    return inspect(snapshot.store.location, pinned(snapshot))


def inspect(
    location: Location, files: Sequence[tuple[TableSpec, DataFile]], *, quick: bool = False
) -> list[Damage]:
    """Read every byte of some files or, if `quick`, only list them."""
    sizes = dict(location.walk())

    def one(spec: TableSpec, file: DataFile) -> Damage | None:
        if file.name not in sizes:
            return Damage(spec, file, "is missing")
        real = dataclasses.replace(file, size=sizes[file.name])
        if not quick:
            try:
                rows = parquet.read(location, real, spec.schema.names).cast(spec.schema)
            except (DamagedStore, ValueError):
                return Damage(spec, file, "is damaged")
            if spec.key and (keys := rows[spec.key].filter(~_sound(spec, rows)).to_pylist()):
                problem = f"has rows that differ from their hashes ({len(keys)})"
                return Damage(spec, file, problem, tuple(keys), real)
        return (
            Damage(spec, file, "has another size than was written", (), real)
            if real != file
            else None
        )

    return [damage for damage in parquet.each(lambda pair: one(*pair), files) if damage]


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
