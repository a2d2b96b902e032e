"""LanceDB. It has no aliases, so a fill is one new version of the table."""

import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import Any

import lancedb
import pyarrow as pa
from lancedb.index import BTree, IvfSq

from recorpus.deliver import feed
from recorpus.deliver.sinks.target import MARK, NotOurs, Target, plain_rows
from recorpus.recipe.sinks import Sink
from recorpus.view.chunks import CHUNKS

_OURS = f"{MARK} = true AND chunk_id IS NOT NULL"
_OTHERS = f"{MARK} IS NOT TRUE OR chunk_id IS NULL"
_FEWEST_INDEXED = 50_000  # Below this an exact search is quick enough.
_MOST_SMALL_FRAGMENTS = 64


class Lance(Target):
    def __init__(self, settings: Sink, notice: Callable[[str], None]) -> None:
        super().__init__(settings, notice)
        self._db = lancedb.connect(settings.url)
        self._table: Any = None

    def cursor(self) -> str | None:
        try:
            self._table = self._db.open_table(self.settings.table)
        except ValueError as error:
            if "was not found" not in str(error):
                raise
            return None
        schema = self._table.schema
        noted = schema.field(MARK).metadata if MARK in schema.names else None
        if not (noted and b"cursor" in noted):
            raise NotOurs(self.settings.table)
        return str(noted[b"cursor"].decode())

    def save(self, cursor: str) -> None:
        self._table.update_field_metadata({"path": MARK, "metadata": {"cursor": cursor}})

    def fill(self, batches: Iterable[pa.RecordBatch], dimensions: int, cursor: str) -> None:
        name, schema = self.settings.table, _schema(dimensions, cursor)
        if self._table is not None and self._table.count_rows(_OTHERS):
            others = self._table.search().where(_OTHERS).limit(None).to_batches()
            self._db.create_table(kept := f"{name}-{uuid.uuid4().hex[:8]}", others)
            self.notice(f"rows that recorpus did not make are kept in the table {kept}")
        rows = pa.RecordBatchReader.from_batches(schema, (_shaped(b, schema) for b in batches))
        mode = "create" if self._table is None else "overwrite"
        self._table = self._db.create_table(name, rows, schema=schema, mode=mode)
        self._index()

    def apply(self, batches: Iterable[pa.RecordBatch]) -> None:
        held = self._table.schema.field("embedding").type
        schema = _schema(held.list_size if pa.types.is_fixed_size_list(held) else 0, "")
        for batch in batches:
            if gone := feed.only(batch, feed.DELETE)["chunk_id"].to_pylist():
                ids = ", ".join("'" + each.replace("'", "''") + "'" for each in gone)
                self._table.delete(f"{_OURS} AND chunk_id IN ({ids})")
            # A row that is written whole costs that row. One column of it would cost a fragment.
            if len(rows := feed.only(batch, feed.UPSERT, feed.UPDATE)):
                merge = self._table.merge_insert("chunk_id").when_matched_update_all()
                merge.when_not_matched_insert_all().execute(_shaped(rows, schema))
        if self._table.stats()["fragment_stats"]["num_small_fragments"] > _MOST_SMALL_FRAGMENTS:
            self._table.optimize()
        self._index()

    def count(self) -> int:
        return int(self._table.count_rows(_OURS))

    def rows(self) -> Iterator[dict[str, Any]]:
        for batch in self._table.search().where(_OURS).limit(None).to_batches():
            yield from plain_rows(batch)

    def erase(self) -> None:
        """A delete only marks a row, and compaction may leave it. So every row is written anew."""
        self._table.update(values_sql={"ordinal": "ordinal"})
        self._index(anew=True)
        with warnings.catch_warnings(action="ignore"):  # That readers of old versions will fail.
            for _ in range(2):  # The first leaves the version that it started from.
                self._table.optimize(cleanup_older_than=timedelta(0), delete_unverified=True)

    def _index(self, *, anew: bool = False) -> None:
        wanted: dict[str, Any] = {"chunk_id": BTree(), "path": BTree()}
        has_vectors = pa.types.is_fixed_size_list(self._table.schema.field("embedding").type)
        if has_vectors and self._table.count_rows() >= _FEWEST_INDEXED:
            wanted["embedding"] = IvfSq(distance_type="cosine")
        indexed = {index.columns[0] for index in self._table.list_indices()}
        for column, config in wanted.items():
            if column not in indexed or (anew and column == "path"):
                self._table.create_index(column, config=config)


def _schema(dimensions: int, cursor: str) -> pa.Schema:
    types = {"metadata": pa.json_(), "embedding": pa.list_(pa.float32(), dimensions or -1)}
    fields = [(field.name, types.get(field.name, field.type)) for field in CHUNKS]
    return pa.schema([*fields, pa.field(MARK, pa.bool_(), metadata={"cursor": cursor})])


def _shaped(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    return (
        batch.drop_columns("change").append_column(MARK, pa.repeat(True, len(batch))).cast(schema)
    )
