"""The change feed as JSON lines, Parquet or an Arrow file."""

import tempfile
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import IO

import pyarrow as pa

from recorpus.deliver import feed
from recorpus.deliver.files import ChunkLines, ParquetFile, RowWriter
from recorpus.errors import UsageError
from recorpus.plan.columns import put

_WRITERS: dict[str, Callable[[Path], RowWriter]] = {
    ".jsonl": lambda path: _Lines(path.open("wb")),
    ".parquet": lambda path: ParquetFile(path, feed.FEED),
    ".arrow": lambda path: pa.ipc.new_file(path, feed.FEED),
}


class _Lines(ChunkLines):
    """As in `corpus.jsonl`, after `change`."""

    def write(self, rows: pa.Table) -> None:
        super().write(put(rows, metadata=rows["metadata"].fill_null("null")))


def write_lines(batches: Iterable[pa.RecordBatch], stream: IO[bytes]) -> None:
    for batch in batches:
        _Lines(stream).write(pa.table(batch))
    stream.flush()


def write_file(batches: Iterable[pa.RecordBatch], path: Path) -> int:
    """The file appears when it is whole. Returns its number of rows."""
    if not (writer := _WRITERS.get(path.suffix.lower())):
        raise UsageError(f"{path} must end in one of {', '.join(_WRITERS)}.")
    rows = 0
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".feed-", dir=path.parent) as folder:
        with closing(writer(partial := Path(folder, path.name))) as file:
            for batch in batches:
                file.write(pa.table(batch))
                rows += len(batch)
        partial.replace(path)
    return rows
