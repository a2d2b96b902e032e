"""Moves between Arrow columns and NumPy masks and row numbers."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Rows = NDArray[np.int64]
"""Row numbers, with -1 for none."""


def mask(column: pa.ChunkedArray) -> Mask:
    """Null counts as false."""
    return np.array(pc.fill_null(column, False), bool)


def present(column: pa.ChunkedArray) -> Mask:
    return mask(pc.is_valid(column))


def same(left: pa.ChunkedArray, right: pa.ChunkedArray) -> Mask:
    """Null equals null."""
    return mask(pc.equal(left, right)) | ~(present(left) | present(right))


def names(table: pa.Table) -> pa.ChunkedArray:
    """One key for each document. A source's name holds no slash."""
    return pc.binary_join_element_wise(table["source"], table["path"], "/")


def named(table: pa.Table, wanted: Iterable[str]) -> Mask:
    """Which rows are among some `source/path` names."""
    return mask(pc.is_in(names(table), pa.array(wanted, pa.string())))


def rows_of(keys: pa.ChunkedArray, among: pa.ChunkedArray) -> Rows:
    return np.array(pc.fill_null(pc.index_in(keys, among), -1), np.int64)


def pick(table: pa.Table, rows: Rows) -> pa.Table:
    """A row of nulls stands where there is none."""
    return table.take(pa.array(rows, mask=rows < 0))


def aligned(table: pa.Table, to: pa.Table) -> pa.Table:
    """The row of `table` for each document of `to`."""
    return pick(table, rows_of(names(to), names(table)))


def put(table: pa.Table, **columns: object) -> pa.Table:
    """Add or replace columns."""
    return pa.table({name: table[name] for name in table.schema.names} | columns)


def where(condition: Mask, then: object, otherwise: object) -> pa.ChunkedArray:
    return pc.if_else(pa.array(condition), then, otherwise)


def scatter(
    column: pa.ChunkedArray, rows: Rows, values: pa.Array | pa.ChunkedArray
) -> pa.ChunkedArray:
    """A column with the given rows replaced."""
    sources = np.arange(len(column))
    sources[rows] = len(column) + np.arange(len(rows))
    chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    return pa.chunked_array([*column.chunks, *chunks], column.type).take(sources)
