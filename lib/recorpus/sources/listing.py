"""What a scan finds out about each file without opening it."""

import itertools
import re
from collections.abc import Iterable
from typing import TypeAlias

import pyarrow as pa

STORE_MARKER = "recorpus-store.json"
SIDECAR_SUFFIX = ".metadata.json"

Entry = tuple[str, int, bytes | None, str | None, str | None]
"""A row of `LISTING`, less its source."""
Listing: TypeAlias = pa.Table
LISTING = pa.schema(
    [
        ("source", pa.string()),
        ("path", pa.string()),  # A folder that could not be listed ends in a slash.
        ("size", pa.int64()),
        ("stamp", pa.binary()),  # Equal stamps mean equal bytes. Null promises nothing.
        ("skipped", pa.string()),
        ("unreadable", pa.string()),
    ]
)

_CONVERTED_AT_ONCE = 4096
_ESCAPE = r"\\x(5c|[89a-f][0-9a-f])"
_LOOKS_ESCAPED = re.compile(rf"(?={_ESCAPE})\\".encode())
_ESCAPED = re.compile(_ESCAPE.encode())


def path_text(raw: bytes) -> str:
    r"""A file name as text. A byte that is not UTF-8 becomes `\xNN`; no two names give one text."""
    if b"\\" in raw:
        raw = _LOOKS_ESCAPED.sub(rb"\\x5c", raw)
    return raw.decode("utf-8", "backslashreplace")


def path_bytes(text: str) -> bytes:
    return _ESCAPED.sub(lambda match: bytes([int(match[1], 16)]), text.encode())


def to_table(source: str, entries: Iterable[Entry]) -> Listing:
    """A few entries at a time, since as Python objects they take three times the memory."""
    entries, parts = iter(entries), [LISTING.empty_table()]
    while batch := list(itertools.islice(entries, _CONVERTED_AT_ONCE)):
        columns = [pa.repeat(source, len(batch)), *zip(*batch, strict=True)]
        parts.append(pa.table(columns, schema=LISTING))
    return pa.concat_tables(parts).combine_chunks().sort_by("path")
