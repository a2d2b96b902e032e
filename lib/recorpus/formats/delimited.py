"""Text tables: finds the separator, and leaves each value as it is written."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from recorpus.formats.decoding import decode
from recorpus.formats.document import Document, Section
from recorpus.formats.tables import paragraphs, table_text

_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_SAMPLE = 1 << 16

csv.field_size_limit(2**31 - 1)


def read_delimited(data: bytes, separators: str) -> Document:
    """The one sheet of a file. Of separators that fit equally well, the first is taken."""
    text = decode(data)
    if declared := _DECLARED.match(text):
        separators, text = declared[1], text[declared.end() :]
    separator = max(separators, key=lambda candidate: _fit(text[:_SAMPLE], candidate))
    warnings: tuple[str, ...] = ()
    try:
        table = table_text(_rows(text, separator, strict=True))
    except csv.Error:
        # Read leniently, an unclosed quote would swallow the rows after it into one cell.
        table = table_text(next(_rows(line, separator), []) for line in text.split("\n"))
        warnings = ("its quotes do not pair up, so each line was read as one row",)
    return Document((Section(paragraphs([table])),), warnings=warnings)


def _rows(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=separator != " ", strict=strict
    )


def _fit(sample: str, separator: str) -> tuple[int, int]:
    """How many rows agree on a number of cells, and how few cells were cut in the wrong place.

    csv.Sniffer gives up on a title above the header, and takes decimal commas for separators.
    """
    rows = [row for row in _rows(sample, separator) if row] if separator in sample else []
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # One stray semicolon does not make a table of a list.
    if widths.total() * 4 < len(rows):
        return 0, 0
    strays = sum('"' in cell or "\t" in cell or ";" in cell for row in rows for cell in row)
    return max(widths.values(), default=0), -strays
