"""The one way that tables are written: a line a row, with tabs between the cells."""

from collections.abc import Iterable, Mapping, Sequence

# Rows are padded unless that would outweigh the table, as one stray cell far to the right does.
_FREE_PADDING = 4096


def table_text(
    rows: Iterable[Sequence[str]], nested: Mapping[int, Sequence[str]] | None = None
) -> str:
    """The rows that hold any text, at one width.

    `nested` has the tables inside a row's cells, by the row's index. They follow that row, so that
    the inner and the outer table both keep their columns.
    """
    lines = _padded(list(map(_line, rows)))
    for index, tables in (nested or {}).items():
        lines[index] = "\n".join(filter(None, [lines[index], *tables]))
    return "\n".join(filter(None, lines))


def unquoted_table_text(text: str, separator: str) -> str:
    """The same for lines of cells. Most files need no tidying, and so no splitting into cells."""
    if separator == "\t" or "\t" not in text:
        tabbed = text.replace(separator, "\t")
        flat = "\t" + tabbed.replace("\n", "\t") + "\t"
        if (
            not any(gap in flat for gap in ("  ", " \t", "\t "))
            and flat.replace("\t", " ").isprintable()
        ):
            lines = [line.rstrip("\t") for line in tabbed.split("\n")]
            return "\n".join(filter(None, _padded(lines)))
    return table_text(line.split(separator) for line in text.split("\n"))


def _padded(lines: list[str]) -> list[str]:
    tabs = [line.count("\t") for line in lines if line]
    most = max(tabs, default=0)
    if 0 < most * len(tabs) - sum(tabs) <= _FREE_PADDING + sum(map(len, lines)):
        return [line and line + "\t" * (most - line.count("\t")) for line in lines]
    return lines


def _line(row: Sequence[str]) -> str:
    # Most rows have no white space to tidy, and one test of the row is quicker than one a cell.
    spaced = f" {' '.join(row)} "
    if spaced.isprintable() and "  " not in spaced:
        return "\t".join(row)
    return "\t".join([" ".join(cell.split()) for cell in row]).rstrip("\t")


def paragraphs(blocks: Iterable[str]) -> str:
    """The blocks that hold any text, each followed by a blank line."""
    return "".join([block.strip("\n") + "\n\n" for block in blocks if block.strip()])
