"""Where peers write. The stores bundled with LangChain and LlamaIndex rewrite one JSON file."""

import sqlite3
from array import array
from collections.abc import Iterable, Sequence
from pathlib import Path

QUICK = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"


class ChunkTable:
    def __init__(self, state: Path, key: str) -> None:
        """Only the column that the peer deletes by is indexed."""
        self._database, self._key = sqlite3.connect(state / "chunks.db"), key
        self._database.executescript(
            f"{QUICK} CREATE TABLE IF NOT EXISTS chunks (id, path, text, vector);"
            f"CREATE INDEX IF NOT EXISTS by_key ON chunks ({key});"
        )

    def add(self, rows: Iterable[tuple[str, str, str, Sequence[float]]]) -> None:
        packed = ((*row, array("f", vector).tobytes()) for *row, vector in rows)
        with self._database:
            self._database.executemany("INSERT INTO chunks VALUES (?, ?, ?, ?)", packed)

    def delete(self, keys: Iterable[str]) -> None:
        with self._database:
            self._database.executemany(f"DELETE FROM chunks WHERE {self._key} = ?", zip(keys))
