"""Text tables: finds the separator, and leaves each value as it is written."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from recorpus.formats.decoding import decode
from recorpus.formats.document import Document, Section
from recorpus.formats.tables import paragraphs, table_text, unquoted_table_text

_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_SAMPLE = 1 << 16

csv.field_size_limit(2**31 - 1)


def read_delimited(data: bytes, trust_tabs: bool) -> Document:
    """The one sheet of a file. Of separators that fit equally well, the first is taken."""
    text = decode(data)
    separators = "\t" if trust_tabs and "\t" in text else ",;\t|"
    if declared := _DECLARED.match(text):
        separators, text = declared[1], text[declared.end() :]
    separator = separators
    if len(separators) > 1:
        separator = max(separators, key=lambda candidate: _fit(text[:_SAMPLE], candidate))
    if '"' in text:
        table = table_text(_quoted_rows(text, separator))
    else:
        table = unquoted_table_text(text, separator)
    return Document((Section(paragraphs([table])),))


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    if '"' in text:
        return _quoted_rows(text, separator)
    return (line.split(separator) for line in text.split("\n"))


def _quoted_rows(text: str, separator: str) -> Iterator[list[str]]:
    lines, done, failed = io.StringIO(text).readlines(), 0, 0
    while done < len(lines):
        start = done
        # A quote left open above the line that failed would only run on to fail there again.
        rest = map(lines.__getitem__, range(start, start + 1 if start < failed else len(lines)))
        reader = csv.reader(
            rest, delimiter=separator, skipinitialspace=separator != " ", strict=True
        )
        try:
            for row in reader:
                yield row
                done = start + reader.line_num
        except csv.Error:
            # Read leniently, a quote that is never closed would swallow the rows after it.
            yield _misquoted(lines[done], separator)
            done, failed = done + 1, max(failed, start + reader.line_num - 1)


def _misquoted(line: str, separator: str) -> list[str]:
    if separator == "\t" or line.count('"') % 2:
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator))


def _fit(sample: str, separator: str) -> tuple[int, int]:
    """How many rows agree on a number of cells, and how few cells were cut in the wrong place.

    csv.Sniffer gives up on a title above the header, and takes decimal commas for separators.
    """
    rows = [row for row in _rows(sample, separator) if any(row)] if separator in sample else []
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # One stray semicolon does not make a table of a list.
    if widths.total() * 4 < len(rows):
        return 0, 0
    strays = sum('"' in cell or "\t" in cell or ";" in cell for row in rows for cell in row)
    return max(widths.values(), default=0), -strays
