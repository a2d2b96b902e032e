"""Writers whose bytes depend on the rows alone, not on the pieces in which the rows arrive."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, Protocol

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.parquet as pq

_JSON_ROWS_AT_ONCE = 2048


class RowWriter(Protocol):
    def write(self, rows: pa.Table) -> None: ...

    def close(self) -> None: ...


class ParquetFile:
    def __init__(self, path: Path, schema: pa.Schema, group_rows: int = 16_384) -> None:
        self._file = path.open("wb")
        self._writer = pq.ParquetWriter(self._file, schema, compression="zstd")
        self._held, self._group_rows = schema.empty_table(), group_rows

    def write(self, rows: pa.Table) -> None:
        schema = self._held.schema
        self._held = pa.concat_tables([self._held, rows.select(schema.names).cast(schema)])
        while len(self._held) >= self._group_rows:
            self._write_group()

    def close(self) -> None:
        if len(self._held):
            self._write_group()
        self._writer.close()
        self._file.close()

    def _write_group(self) -> None:
        group, self._held = self._held[: self._group_rows], self._held[self._group_rows :]
        self._writer.write_table(group.combine_chunks())


class ChunkLines:
    """Chunks as JSON lines. A float has the fewest digits that read back to the same 32 bits."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, rows: pa.Table) -> None:
        for batch in rows.to_batches(_JSON_ROWS_AT_ONCE):
            vectors: Any = itertools.repeat(None)
            if len(batch) and not batch["embedding"].null_count:
                vectors = np.asarray(batch["embedding"].flatten()).reshape(len(batch), -1)
            for row, vector in zip(
                batch.drop_columns("embedding").to_pylist(), vectors, strict=False
            ):
                row |= {"metadata": orjson.Fragment(row["metadata"]), "embedding": vector}
                line = orjson.dumps(
                    row, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
                )
                self._file.write(_one_line(line))

    def close(self) -> None:
        self._file.close()


class Shards:
    """One file, or numbered files of a fixed number of rows."""

    def __init__(
        self, path: Path, open_file: Callable[[Path], RowWriter], rows: int | None
    ) -> None:
        numbered = (path.with_stem(f"{path.stem}-{n:05}") for n in itertools.count())
        self._files = map(open_file, numbered if rows else [path])
        self._file, self._rows = next(self._files), rows or 2**62
        self._room = self._rows

    def write(self, rows: pa.Table) -> None:
        while len(rows):
            if not self._room:
                self._file.close()
                self._file, self._room = next(self._files), self._rows
            part, rows = rows[: self._room], rows[self._room :]
            self._file.write(part)
            self._room -= len(part)

    def close(self) -> None:
        self._file.close()


def write_json(path: Path, value: object) -> None:
    path.write_bytes(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE))


def _one_line(line: bytes) -> bytes:
    """JSON allows these three in a string, but many readers end a line at them."""
    for separator in "\x85\u2028\u2029":
        line = line.replace(separator.encode(), rb"\u%04x" % ord(separator))
    return line
