"""Look-ups by key. The same statements in the same order make the same file."""

import sqlite3
from pathlib import Path
from typing import Any

import orjson

from recorpus.text.mentions import entity_key

_TABLES = """
PRAGMA page_size = 4096;
PRAGMA auto_vacuum = NONE;
PRAGMA secure_delete = ON;
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE nodes (id TEXT NOT NULL, name TEXT NOT NULL, type TEXT NOT NULL);
CREATE TABLE aliases (alias TEXT NOT NULL, node TEXT NOT NULL);
CREATE TABLE hyperedges (id TEXT NOT NULL, fields TEXT NOT NULL, text TEXT NOT NULL);
CREATE TABLE node_hyperedges (node TEXT NOT NULL, hyperedge TEXT NOT NULL);
"""
# Made last, by one sort each: ids arrive in no order.
_INDEXES = """
CREATE UNIQUE INDEX nodes_by_id ON nodes (id);
CREATE UNIQUE INDEX aliases_by_alias ON aliases (alias, node);
CREATE UNIQUE INDEX hyperedges_by_id ON hyperedges (id);
CREATE INDEX node_hyperedges_by_node ON node_hyperedges (node);
"""


class Lookups:
    def __init__(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        self._database = sqlite3.connect(path.absolute())
        self._database.executescript(_TABLES)

    def node(self, node: dict[str, Any]) -> None:
        """An alias is found as it is spelled, and by its key."""
        self._database.execute("INSERT INTO nodes VALUES (:id, :name, :type)", node)
        aliases = sorted({*node["aliases"], *map(entity_key, node["aliases"])})
        self._database.executemany(
            "INSERT INTO aliases VALUES (?, ?)", [(alias, node["id"]) for alias in aliases]
        )

    def hyperedge(self, hyperedge: dict[str, Any]) -> None:
        fields = {name: value for name, value in hyperedge.items() if name not in ("id", "text")}
        self._database.execute(
            "INSERT INTO hyperedges VALUES (?, ?, ?)",
            (hyperedge["id"], orjson.dumps(fields).decode(), hyperedge["text"]),
        )
        self._database.executemany(
            "INSERT INTO node_hyperedges VALUES (?, ?)",
            [(member, hyperedge["id"]) for member in hyperedge["members"]],
        )

    def close(self) -> None:
        self._database.executescript(_INDEXES)
        self._database.close()
