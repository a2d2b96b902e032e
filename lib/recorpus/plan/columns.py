"""Moves between Arrow columns and NumPy masks and row numbers."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Rows = NDArray[np.int64]
"""Row numbers, with -1 for none."""
_ROWS_WORTH_A_SLICE = 256


def mask(column: pa.ChunkedArray) -> Mask:
    """Null counts as false."""
    return np.array(pc.fill_null(column, False), bool)


def present(column: pa.ChunkedArray) -> Mask:
    if column.null_count in (0, len(column)):
        return np.full(len(column), not column.null_count)
    return mask(pc.is_valid(column))


def same(left: pa.ChunkedArray, right: pa.ChunkedArray) -> Mask:
    """Null equals null."""
    return mask(pc.equal(left, right)) | ~(present(left) | present(right))


def names(table: pa.Table) -> pa.ChunkedArray:
    """One key for each document. A source's name holds no slash."""
    return pc.binary_join_element_wise(table["source"], table["path"], "/")


def named(table: pa.Table, wanted: Iterable[str]) -> Mask:
    """Which rows are among some `source/path` names."""
    return among(table, pa.array(wanted, pa.string()))


def among(table: pa.Table, wanted: pa.Array | pa.ChunkedArray) -> Mask:
    """The same for names in a column."""
    return mask(pc.is_in(names(table), wanted)) if len(wanted) else np.zeros(len(table), bool)


def rows_of(keys: pa.ChunkedArray, among: pa.ChunkedArray) -> Rows:
    return np.array(pc.fill_null(pc.index_in(keys, among), -1), np.int64)


def places(table: pa.Table, of: pa.Table) -> Rows:
    """The row of `table` that holds each document of another."""
    if all(table[name].equals(of[name]) for name in ("path", "source")):
        return np.arange(len(of))
    return rows_of(names(of), names(table))


def pick(table: pa.Table, rows: Rows) -> pa.Table:
    """A row of nulls stands where there is none.

    From one night to the next most rows stay in order, and long stretches of them are not copied.
    """
    absent = rows < 0
    goes_on = np.where(absent[1:], absent[:-1], (np.diff(rows) == 1) & ~absent[:-1])
    starts = np.flatnonzero(np.append(True, ~goes_on))
    if len(starts) * _ROWS_WORTH_A_SLICE > len(rows):
        return table.take(pa.array(rows, mask=absent))
    lengths = np.diff(starts, append=len(rows))
    longest_gap = lengths[absent[starts]].max(initial=0)
    nulls = pa.table([pa.nulls(longest_gap, f.type) for f in table.schema], schema=table.schema)
    return pa.concat_tables(
        nulls.slice(0, length) if first < 0 else table.slice(first, length)
        for first, length in zip(rows[starts].tolist(), lengths.tolist(), strict=True)
    )


def kept(table: pa.Table, which: Mask) -> pa.Table:
    return pick(table, np.flatnonzero(which))


def aligned(table: pa.Table, to: pa.Table, *only: str) -> pa.Table:
    """The row of `table` for each document of `to`, with all columns or `only` some."""
    return pick(table.select(only or table.schema.names), places(table, to))


def put(table: pa.Table, **columns: object) -> pa.Table:
    """Add or replace columns."""
    return pa.table({name: table[name] for name in table.schema.names} | columns)


def where(condition: Mask, then: object, otherwise: object) -> pa.ChunkedArray:
    if isinstance(otherwise, pa.ChunkedArray) and not condition.any():
        return otherwise
    if isinstance(then, pa.ChunkedArray) and condition.all():
        return then
    return pc.if_else(pa.array(condition), then, otherwise)


def scatter(
    column: pa.ChunkedArray, rows: Rows, values: pa.Array | pa.ChunkedArray
) -> pa.ChunkedArray:
    """A column with the given rows replaced."""
    return replaced(pa.table([column], ["only"]), rows, pa.table([values], ["only"]))[0]


def replaced(table: pa.Table, rows: Rows, values: pa.Table) -> pa.Table:
    """The same for a table."""
    sources = np.arange(len(table))
    sources[rows] = len(table) + np.arange(len(rows))
    return pick(pa.concat_tables([table, values]), sources)
