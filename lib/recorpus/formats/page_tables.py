"""Finds tables on a page by the gutters that run through their rows. Borders play no part."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from recorpus.formats.page_pieces import Line, Piece


class Run(NamedTuple):
    """Lines of prose, or rows of a table."""

    lines: list[Line]
    rows: list[list[str]]


def find_tables(lines: list[Line]) -> Iterator[Run]:
    done = start = 0
    while start < len(lines):
        end, columns = _aligned(lines, start)
        if sum(len(line) > 1 for line in lines[start:end]) < 2:
            start += 1
            continue
        if done < start:
            yield Run(lines[done:start], [])
        by_column: list[list[Piece]] = [[] for _ in columns]
        for line in lines[start:end]:
            for piece in line:
                by_column[_column_of(piece, columns)].append(piece)
        if _is_prose(by_column):
            yield from (Run([[piece] for piece in pieces], []) for pieces in by_column)
        else:
            while len(lines[end - 1]) == 1 and lines[end - 1][0].overlaps_across(columns[0]):
                end -= 1
            yield Run([], _rows(lines[start:end], columns))
        done = start = end
    if done < len(lines):
        yield Run(lines[done:], [])


def _aligned(lines: list[Line], start: int) -> tuple[int, list[Piece]]:
    """Where the lines from `start` on stop sharing their gutters, and the columns between those."""
    if len(lines[start]) < 2:
        return start, []
    columns: list[Piece] = []
    for end in range(start, len(lines)):
        widened = list(columns)
        taken: set[int] = set()
        for piece in lines[end]:
            hits = [index for index, column in enumerate(columns) if column.overlaps_across(piece)]
            if len(hits) > 1 or taken.intersection(hits):
                return end, columns
            taken.update(hits)
            if hits:
                widened[hits[0]] = Piece.around([columns[hits[0]], piece])
            else:
                widened.append(piece)
        columns = sorted(widened, key=lambda column: column.left)
    return len(lines), columns


def _is_prose(columns: list[list[Piece]]) -> bool:
    """Whether these are columns of running text that were drawn a row at a time."""
    if not all(len(pieces) > 2 for pieces in columns):
        return False
    boxes = [Piece.around(pieces) for pieces in columns]
    widths = [box.right - box.left for box in boxes]
    return min(widths) > 0.6 * max(widths) and all(
        sum(
            piece.text.count(" ") >= 3 and piece.bottom - piece.top < 1.5 * piece.height
            for piece in pieces
        )
        > 0.6 * len(pieces)
        for pieces in columns
    )


def _rows(lines: list[Line], columns: list[Piece]) -> list[list[str]]:
    grid = [[""] * len(lines) for _ in columns]
    for row, line in enumerate(lines):
        for piece in line:
            cells = grid[_column_of(piece, columns)]
            cells[row] = f"{cells[row]} {piece.text}".lstrip()
    table: list[list[str]] = []
    for cells in grid:
        # A heading set to the left over numbers set to the right looks like two columns.
        if table and not any(old and new for old, new in zip(table[-1], cells, strict=True)):
            table[-1] = [old or new for old, new in zip(table[-1], cells, strict=True)]
        else:
            table.append(cells)
    return [list(row) for row in zip(*table, strict=True)]


def _column_of(piece: Piece, columns: list[Piece]) -> int:
    return bisect_right(columns, piece.left, key=lambda column: column.left) - 1
