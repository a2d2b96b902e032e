"""The Parquet files of a store. Workers write them, and only the driver commits them."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from recorpus.errors import DamagedStore
from recorpus.store.location import Location
from recorpus.store.spec import PARTITION, TableSpec

Rows = NDArray[np.int64]
T = TypeVar("T")
R = TypeVar("R")

# Small enough that fetching one row is cheap, large enough that a scan is not slowed.
_ROW_GROUP_BYTES = 8 * 2**20
_FILES_AT_ONCE = 8


@dataclass(frozen=True)
class DataFile:
    name: str
    """Relative to the store."""
    size: int
    rows: int | None = None
    fingerprint: str | None = None


def new_name(spec: TableSpec, fingerprint: str | None = None) -> str:
    partition = f"{PARTITION}={fingerprint}/" if spec.staged else ""
    return f"{spec.name}/{partition}{uuid.uuid4().hex}"


def write_rows(
    location: Location, spec: TableSpec, rows: pa.Table, fingerprint: str | None = None
) -> DataFile:
    name = new_name(spec, fingerprint) + ".parquet"
    size = write(location, name, rows.select(spec.schema.names).cast(spec.schema))
    return DataFile(name, size, len(rows), fingerprint)


def write(location: Location, name: str, rows: pa.Table, compression: str = "zstd") -> int:
    sink = pa.BufferOutputStream()
    # Statistics would copy text into the footer, and hashes give a reader nothing to skip by.
    pq.write_table(
        rows,
        sink,
        compression=compression,
        row_group_size=max(1, len(rows) * _ROW_GROUP_BYTES // max(rows.nbytes, 1)),
        write_statistics=False,
        write_page_checksum=True,
        use_dictionary=["source", "format", "read_fingerprint", "hardware", "terms.list.element"],
        store_schema=False,
    )
    data = sink.getvalue()
    location.write(name, memoryview(data))
    return len(data)


def read(location: Location, file: DataFile, columns: Sequence[str] | None = None) -> pa.Table:
    with _opened(location, file) as parquet:
        return parquet.read(columns, use_threads=False)


def take(
    location: Location, file: DataFile, rows: Rows, columns: Sequence[str] | None = None
) -> pa.Table:
    """Some rows, given in ascending order. Only the row groups that hold them are read."""
    with _opened(location, file) as parquet:
        sizes = [parquet.metadata.row_group(i).num_rows for i in range(parquet.num_row_groups)]
        starts = np.cumsum([0, *sizes])
        bounds = np.searchsorted(rows, starts)
        parts = []
        for i in np.flatnonzero(np.diff(bounds)):
            group = parquet.read_row_group(i, columns, use_threads=False)
            wanted = rows[bounds[i] : bounds[i + 1]] - starts[i]
            parts.append(
                group if np.array_equal(wanted, np.arange(sizes[i])) else group.take(wanted)
            )
        return pa.concat_tables(parts)


def each(work: Callable[[T], R], files: Sequence[T], at_once: int = _FILES_AT_ONCE) -> list[R]:
    """Work on several files at once, which hides the latency of S3."""
    if len(files) < 2:
        return [work(file) for file in files]
    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(work, files))


@contextmanager
def _opened(location: Location, file: DataFile) -> Iterator[pq.ParquetFile]:
    try:
        with location.open(file.name, file.size) as handle:
            yield pq.ParquetFile(handle, pre_buffer=False, page_checksum_verification=True)
    except FileNotFoundError:
        raise DamagedStore(file.name, "is missing") from None
    except (pa.ArrowInvalid, OSError) as error:
        if getattr(error, "errno", None):  # The system's error; Parquet's own have no number.
            raise
        raise DamagedStore(file.name, "is damaged") from error
