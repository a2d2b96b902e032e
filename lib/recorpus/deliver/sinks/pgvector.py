"""PostgreSQL with pgvector. Readers use a view, which keeps its grants when the table changes."""

import json
import re
import struct
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import psycopg
import pyarrow as pa
from psycopg.rows import dict_row
from psycopg.sql import SQL, Identifier, Literal

from recorpus.deliver import feed
from recorpus.deliver.sinks.target import MARK, NotOurs, Target, plain_rows
from recorpus.errors import RecorpusError
from recorpus.recipe.sinks import Sink
from recorpus.view.chunks import CHUNKS

_TYPES = {"string": "text", "int32": "int4", "int64": "int8", "list<item: string>": "text[]"}
_PLAIN = {f.name: _TYPES[str(f.type)] for f in CHUNKS if f.name not in ("metadata", "embedding")}
_BUT_VECTOR = [f'"{name}"' for name in (*_PLAIN, "metadata", MARK)]
_ALL = ", ".join([*_BUT_VECTOR, "embedding"])
_WIDEST_INDEXED = {"vector": 2000, "halfvec": 4000}


class Pgvector(Target):
    def __init__(self, settings: Sink, notice: Callable[[str], None]) -> None:
        super().__init__(settings, notice)
        self._db = psycopg.connect(
            settings.url,
            password=settings.secret,
            autocommit=True,
            prepare_threshold=None,  # Connection poolers cannot keep prepared statements.
            connect_timeout=settings.timeout_seconds,
            client_encoding="utf8",
            fallback_application_name="recorpus",
        )
        self._view, self._table = Identifier(settings.table).as_string(), ""
        self._label = f"Rows that recorpus delivers to the view {settings.table}"

    def cursor(self) -> str | None:
        query = "SELECT to_regclass(%s), obj_description(to_regclass(%s), 'pg_class')"
        ((exists, comment),) = self._db.execute(query, [self._view] * 2)
        if not exists:
            if not self._values("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
                raise RecorpusError("this PostgreSQL server does not have pgvector installed")
            return None
        try:
            note = json.loads(comment)[MARK]
            self._table = Identifier(note["table"]).as_string()
            return str(note["cursor"])
        except (TypeError, KeyError, ValueError):
            raise NotOurs(self.settings.table) from None

    def save(self, cursor: str) -> None:
        note = {MARK: {"table": self._table.strip('"'), "cursor": cursor}}
        self._comment(f"VIEW {self._view}", json.dumps(note))

    def fill(self, batches: Iterable[pa.RecordBatch], dimensions: int, cursor: str) -> None:
        replacing = "OR REPLACE" * bool(self._table)
        stem = re.sub(r"[^a-z0-9]+", "_", self.settings.table.lower())[:30]
        table = self._table = f'"{stem}_{uuid.uuid4().hex[:8]}"'
        columns = ", ".join(f'"{name}" {kind}' for name, kind in _PLAIN.items())
        with self._db.transaction():
            # With room in its page, a row that only moves leaves the vector index alone. Statistics
            # would keep samples of text after a purge.
            self._db.execute(f"""
                CREATE EXTENSION IF NOT EXISTS vector;
                CREATE TABLE {table} ({columns}, metadata jsonb, {MARK} bool,
                    embedding vector{f"({dimensions})" * bool(dimensions)}) WITH (fillfactor = 85);
                ALTER TABLE {table} ALTER text SET STATISTICS 0, ALTER header SET STATISTICS 0
            """)
            retired = self._tables()
            self._comment(f"TABLE {table}", self._label)
            for batch in batches:
                self._copy(table, batch)
            self._index(dimensions)
            # The cast hides the width, which a view that others depend on could never change.
            self._db.execute(f"""
                SET LOCAL lock_timeout = '{self.settings.timeout_seconds}s';
                CREATE {replacing} VIEW {self._view} AS
                SELECT {", ".join(_BUT_VECTOR)}, embedding::vector FROM {table}
            """)
            self.save(cursor)
            for old in retired:
                self._retire(old)

    def apply(self, batches: Iterable[pa.RecordBatch]) -> None:
        table, moved = self._table, [name for name in _BUT_VECTOR if name != '"chunk_id"']
        with self._db.transaction():
            self._db.execute(
                f"CREATE TEMP TABLE recorpus_changes ON COMMIT DROP AS SELECT {_ALL} FROM {table} "
                "WITH NO DATA"
            )
            for batch in batches:
                gone = feed.only(batch, feed.DELETE)["chunk_id"].to_pylist()
                self._db.execute(f"DELETE FROM {table} WHERE chunk_id = ANY(%s) AND {MARK}", [gone])
                self._copy("recorpus_changes", feed.only(batch, feed.UPSERT))
                self._db.execute(f"""
                    INSERT INTO {table} ({_ALL}) SELECT {_ALL} FROM recorpus_changes
                    ON CONFLICT (chunk_id)
                    DO UPDATE SET {_assigned([*moved, "embedding"], "excluded")};
                    TRUNCATE recorpus_changes
                """)
                self._copy("recorpus_changes", feed.only(batch, feed.UPDATE), vectors=False)
                self._db.execute(f"""
                    UPDATE {table} held SET {_assigned(moved, "sent")} FROM recorpus_changes sent
                    WHERE held.chunk_id = sent.chunk_id;
                    TRUNCATE recorpus_changes
                """)

    def count(self) -> int:
        return int(self._values(f"SELECT count(*) FROM {self._table} WHERE {MARK}")[0])

    def rows(self) -> Iterator[dict[str, Any]]:
        query = f"SELECT {_ALL} FROM {self._table} WHERE {MARK}"
        with (
            self._db.transaction(),
            self._db.cursor("recorpus", binary=True, row_factory=dict_row) as rows,
        ):
            rows.itersize = 1000
            for row in rows.execute(query):
                vector = row["embedding"] and np.frombuffer(row["embedding"], ">f4", offset=4)
                yield row | {"embedding": vector}

    def erase(self) -> None:
        for table in self._tables():
            self._db.execute(f"VACUUM (ANALYZE, INDEX_CLEANUP ON) {table}")

    def close(self) -> None:
        self._db.close()

    def _copy(self, table: str, batch: pa.RecordBatch, *, vectors: bool = True) -> None:
        """jsonb and vector go as the bytes of their binary forms."""
        statement = f"COPY {table} ({_ALL}) FROM STDIN (FORMAT binary)"
        with self._db.cursor().copy(statement) as copy:
            copy.set_types([*_PLAIN.values(), "bytea", "bool", "bytea"])
            for row in plain_rows(batch):
                vector = row["embedding"] if vectors else None
                if vector is not None:
                    vector = struct.pack(">HH", len(vector), 0) + vector.astype(">f4").tobytes()
                metadata = b"\1" + row["metadata"].encode()
                copy.write_row([*(row[name] for name in _PLAIN), metadata, True, vector])

    def _index(self, dimensions: int) -> None:
        # A B-tree would refuse a very long path.
        indexes = ["spgist (path)", "btree (source)", "gin (metadata jsonb_path_ops)"]
        if dimensions > _WIDEST_INDEXED["halfvec"]:
            self.notice(
                f"pgvector cannot index {dimensions} dimensions, so searches read every row"
            )
        elif dimensions > _WIDEST_INDEXED["vector"]:
            half = f"halfvec({dimensions})"
            indexes.append(f"hnsw ((embedding::vector::{half}) halfvec_cosine_ops)")
            self.notice(f"to use the index, order by embedding::{half} <=> your vector")
        elif dimensions:
            indexes.append("hnsw (embedding vector_cosine_ops)")
        self._db.execute(f"ALTER TABLE {self._table} ADD PRIMARY KEY (chunk_id)")
        for index in indexes:
            self._db.execute(f"CREATE INDEX ON {self._table} USING {index}")
        self._db.execute(f"ANALYZE {self._table}")

    def _retire(self, table: str) -> None:
        self._db.execute(f"LOCK TABLE {table}")
        if not self._values(f"SELECT 1 FROM {table} WHERE {MARK} IS NOT TRUE LIMIT 1"):
            with suppress(psycopg.errors.DependentObjectsStillExist), self._db.transaction():
                self._db.execute(f"DROP TABLE {table}")
                return
        self._db.execute(f"DELETE FROM {table} WHERE {MARK}")
        self.notice(f"the table {table} is kept, for rows or views that recorpus did not make")

    def _tables(self) -> list[str]:
        """All that were ever behind the view, even if someone has dropped that."""
        query = """
            SELECT oid::regclass::text FROM pg_class WHERE obj_description(oid, 'pg_class') = %s
            AND relkind = 'r' AND relnamespace =
                (SELECT relnamespace FROM pg_class WHERE oid = to_regclass(%s))
        """
        return [name for (name,) in self._db.execute(query, [self._label, self._table])]

    def _comment(self, subject: str, text: str) -> None:
        self._db.execute(SQL(f"COMMENT ON {subject} IS ") + Literal(text))

    def _values(self, query: str) -> list[Any]:
        return [value for (value,) in self._db.execute(query)]


def _assigned(columns: list[str], source: str) -> str:
    return ", ".join(f"{name} = {source}.{name}" for name in columns)
