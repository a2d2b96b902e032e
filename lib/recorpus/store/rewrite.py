"""Changes to results other than appending. Old versions keep their files."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recorpus.store import parquet
from recorpus.store.keys import KeyIndex, Keys, as_keys
from recorpus.store.lookup import Lookup
from recorpus.store.parquet import DataFile
from recorpus.store.spec import TableSpec
from recorpus.store.writer import Writer

Keep = Callable[[Keys], NDArray[np.bool_]]
SMALL_BYTES = 4 * 2**20
_TINY_BYTES = 2**15
_FILES_TO_MERGE = 8
_FILE_BYTES = 2**27  # In memory.


def outside(index: KeyIndex) -> Keep:
    return lambda keys: index.find(keys) < 0


def supersede(writer: Writer, spec: TableSpec, files: Sequence[DataFile]) -> None:
    """Commit results of one fingerprint in place of any stored under the same keys."""
    fresh = Lookup(writer.location, spec, files).index
    old = writer.head(spec).files(files[0].fingerprint)
    add, remove = filtered(writer, spec, old, outside(fresh))
    writer.commit(spec, [*files, *add], remove)


def filtered(
    writer: Writer, spec: TableSpec, files: Sequence[DataFile], keep: Keep
) -> tuple[list[DataFile], list[DataFile]]:
    """The files to add and to remove so that only the kept rows of one fingerprint's files stay."""
    location, key = writer.location, [str(spec.key)]
    masks = parquet.each(lambda file: keep(as_keys(parquet.read(location, file, key)[0])), files)
    changed = [file for file, kept in zip(files, masks, strict=True) if not kept.all()]
    return merged(writer, spec, changed, keep), changed


def compact(writer: Writer, spec: TableSpec, fingerprint: str | None) -> None:
    """Merge small files once there are enough of them to slow a reader."""
    if spec.staged and not fingerprint:
        return
    small: list[DataFile] = []
    for file in sorted(writer.head(spec).files(fingerprint), key=lambda file: file.size):
        # A file that outweighs all the smaller ones waits for them to grow, so that a row is
        # rewritten a few times in its life and not at every merge.
        total = sum(other.size for other in small)
        if file.size > SMALL_BYTES or (file.size > max(_TINY_BYTES, 2 * total) and len(small) > 1):
            break
        small.append(file)
    if len(small) >= _FILES_TO_MERGE:
        writer.commit(spec, merged(writer, spec, small), small)


def merged(
    writer: Writer, spec: TableSpec, files: Sequence[DataFile], keep: Keep | None = None
) -> list[DataFile]:
    """New files with the rows of some files of one fingerprint."""
    written: list[DataFile] = []
    held: list[pa.Table] = []
    for last, file in enumerate(files, 1 - len(files)):
        rows = parquet.read(writer.location, file).cast(spec.schema)
        held.append(rows.filter(keep(as_keys(rows[spec.key]))) if keep else rows)
        if last == 0 or sum(table.nbytes for table in held) >= _FILE_BYTES:
            if len(rows := pa.concat_tables(held)):
                written.append(parquet.write_rows(writer.location, spec, rows, file.fingerprint))
            held = []
    return written
