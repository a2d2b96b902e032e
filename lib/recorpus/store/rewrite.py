"""Changes to results other than appending. Old versions keep their files."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recorpus.store import parquet
from recorpus.store.keys import Keys, as_keys
from recorpus.store.lookup import Lookup
from recorpus.store.parquet import DataFile
from recorpus.store.schemas import TableSpec
from recorpus.store.writer import Writer

Keep = Callable[[Keys], NDArray[np.bool_]]
FILE_BYTES = 64 * 2**20
"""The size in memory at which a rewritten file is closed."""


def supersede(writer: Writer, spec: TableSpec, files: Sequence[DataFile]) -> None:
    """Commit results of one fingerprint in place of any stored under the same keys."""
    fresh = Lookup(writer.location, spec, files).index
    old = writer.head(spec).files(files[0].fingerprint)
    add, remove = filtered(writer, spec, old, lambda keys: fresh.find(keys) < 0)
    writer.commit(spec, [*files, *add], remove)


def filtered(
    writer: Writer, spec: TableSpec, files: Sequence[DataFile], keep: Keep
) -> tuple[list[DataFile], list[DataFile]]:
    """The files to add and to remove so that only the kept rows of one fingerprint's files stay."""
    location, key = writer.location, [str(spec.key)]
    masks = parquet.each(lambda file: keep(as_keys(parquet.read(location, file, key)[0])), files)
    changed = [(file, kept) for file, kept in zip(files, masks, strict=True) if not kept.all()]
    parts = (parquet.read(location, file).filter(kept) for file, kept in changed if kept.any())
    fingerprint = files[0].fingerprint if files else None
    return list(write_merged(writer, spec, parts, fingerprint)), [file for file, _ in changed]


def write_merged(
    writer: Writer, spec: TableSpec, parts: Iterable[pa.Table], fingerprint: str | None
) -> Iterator[DataFile]:
    held: list[pa.Table] = []
    for part in parts:
        held.append(part.cast(spec.schema))
        if sum(table.nbytes for table in held) >= FILE_BYTES:
            yield parquet.write_rows(writer.location, spec, pa.concat_tables(held), fingerprint)
            held = []
    if held:
        yield parquet.write_rows(writer.location, spec, pa.concat_tables(held), fingerprint)
