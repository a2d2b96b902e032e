"""The one way that tables are written: a line a row, with tabs between the cells."""

from collections.abc import Iterable

# Rows are padded unless that would outweigh the table, as one stray cell far to the right does.
_FREE_PADDING = 4096


def table_text(rows: Iterable[Iterable[str]]) -> str:
    """The rows that hold any text, at one width, each ending in a line end."""
    lines = [
        line
        for row in rows
        if (line := "\t".join([" ".join(cell.split()) for cell in row]).rstrip("\t"))
    ]
    if not lines:
        return ""
    tabs = [line.count("\t") for line in lines]
    most = max(tabs)
    if 0 < most * len(tabs) - sum(tabs) <= _FREE_PADDING + sum(map(len, lines)):
        lines = [line + "\t" * (most - count) for line, count in zip(lines, tabs, strict=True)]
    lines.append("")
    return "\n".join(lines)


def paragraphs(blocks: Iterable[str]) -> str:
    """The blocks that hold any text, each followed by a blank line."""
    return "".join([block.strip("\n") + "\n\n" for block in blocks if block.strip()])
