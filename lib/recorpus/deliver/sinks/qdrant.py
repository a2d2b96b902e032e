"""Qdrant, as a server or in a folder. Readers use an alias, which moves in one step."""

import itertools
import json
import sqlite3
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow as pa
from qdrant_client import QdrantClient, models

from recorpus.deliver import feed
from recorpus.deliver.sinks.target import MARK, NotOurs, Target, plain_rows
from recorpus.recipe.sinks import Sink

_ALIAS = "recorpus_alias"
_OURS = models.Filter(must=[models.FieldCondition(key=MARK, match=models.MatchValue(value=True))])
_KEYWORD = models.PayloadSchemaType.KEYWORD
_INDEXES = {MARK: models.PayloadSchemaType.BOOL, "source": _KEYWORD, "path": _KEYWORD}
_POINTS_AT_ONCE = 128  # Of the widest vectors, this many still fit in the server's 32 MB.


class Qdrant(Target):
    normalises = True

    def __init__(self, settings: Sink, notice: Callable[[str], None]) -> None:
        super().__init__(settings, notice)
        if settings.folder:
            self._client = QdrantClient(path=settings.folder)
        else:
            self._client = QdrantClient(
                url=settings.url,
                api_key=settings.secret,
                timeout=settings.timeout_seconds,
                check_compatibility=False,
            )
        self._collection = ""

    def cursor(self) -> str | None:
        name = self.settings.table
        aliases = {a.alias_name: a.collection_name for a in self._client.get_aliases().aliases}
        if name not in aliases and not self._client.collection_exists(name):
            return None
        if name not in aliases or (noted := self._noted(aliases[name])).get(_ALIAS) != name:
            raise NotOurs(name)
        self._collection = aliases[name]
        return str(noted.get(MARK))

    def save(self, cursor: str) -> None:
        self._client.update_collection(self._collection, metadata={MARK: cursor})

    def fill(self, batches: Iterable[pa.RecordBatch], dimensions: int, cursor: str) -> None:
        alias, old = self.settings.table, self._collection
        new = self._collection = f"{alias}-{uuid.uuid4().hex[:8]}"
        self._retire_all_but(old)
        vectors = models.VectorParams(size=dimensions or 1, distance=models.Distance.COSINE)
        self._client.create_collection(
            new, vectors if dimensions else {}, metadata={_ALIAS: alias, MARK: cursor}
        )
        if self._noted(new).get(MARK) != cursor:
            self._client.delete_collection(new)
            raise RuntimeError("this Qdrant keeps no collection metadata; it needs 1.16 or later")
        if not self.settings.folder:
            # Made before the points, so that the vector index takes them into account.
            added = self._client.get_collection(old).payload_schema if old else {}
            indexes = {key: index.params or index.data_type for key, index in added.items()}
            for key, schema in (_INDEXES | indexes).items():
                self._client.create_payload_index(new, key, schema)
        self._write(batches)
        drop = models.DeleteAliasOperation(delete_alias=models.DeleteAlias(alias_name=alias))
        make = models.CreateAliasOperation(
            create_alias=models.CreateAlias(collection_name=new, alias_name=alias)
        )
        self._client.update_collection_aliases([drop, make] if old else [make])
        self._retire_all_but(new)

    def apply(self, batches: Iterable[pa.RecordBatch]) -> None:
        self._retire_all_but(self._collection)  # A fill that was killed leaves its collection.
        self._write(batches)

    def count(self) -> int:
        return self._client.count(self._collection, _OURS, exact=True).count

    def rows(self) -> Iterator[dict[str, Any]]:
        offset = None
        while True:
            points, offset = self._client.scroll(
                self._collection, _OURS, 8 * _POINTS_AT_ONCE, offset=offset, with_vectors=True
            )
            for point in points:
                payload, chunk_id = point.payload or {}, str(point.id).replace("-", "")
                sound = payload if payload.get("chunk_id") == chunk_id else {}
                yield sound | {"chunk_id": chunk_id, "embedding": point.vector}
            if offset is None:
                return

    def erase(self) -> None:
        self._retire_all_but(self._collection)
        for name in self._collections() if self.settings.folder else ():
            file = Path(self.settings.url, "collection", name, "storage.sqlite")
            with closing(sqlite3.connect(file)) as storage:
                storage.execute("VACUUM")

    def close(self) -> None:
        self._client.close()

    def _write(self, batches: Iterable[pa.RecordBatch]) -> None:
        client, name = self._client, self._collection
        for batch in batches:
            for points in _points(feed.only(batch, feed.DELETE)):
                client.delete(name, models.PointIdsList(points=[point.id for point in points]))
            for points in _points(feed.only(batch, feed.UPSERT)):
                client.upsert(name, points)
            for points in _points(feed.only(batch, feed.UPDATE)):
                found = client.retrieve(name, [point.id for point in points], with_payload=False)
                there = {point.id for point in found}
                if changes := [_moving(point) for point in points if point.id in there]:
                    client.batch_update_points(name, changes)

    def _retire_all_but(self, kept: str) -> None:
        for name in set(self._collections()) - {kept}:
            if self._client.count(name).count == (ours := self._client.count(name, _OURS).count):
                self._client.delete_collection(name)
            elif ours:
                self._client.delete(name, models.FilterSelector(filter=_OURS))
                self.notice(f"the collection {name} is kept, for points that recorpus did not make")

    def _collections(self) -> list[str]:
        """All that were made for this alias. A copy under another name is not among them."""
        alias, names = self.settings.table, self._client.get_collections().collections
        likely = [c.name for c in names if c.name[:-8] == f"{alias}-"]
        return [name for name in likely if self._noted(name).get(_ALIAS) == alias]

    def _noted(self, collection: str) -> dict[str, Any]:
        return self._client.get_collection(collection).config.metadata or {}


def _points(batch: pa.RecordBatch) -> Iterator[list[models.PointStruct]]:
    points = map(_point, plain_rows(batch.drop_columns("change")))
    while part := list(itertools.islice(points, _POINTS_AT_ONCE)):
        yield part


def _point(row: dict[str, Any]) -> models.PointStruct:
    vector, chunk_id = row.pop("embedding"), row["chunk_id"]
    return models.PointStruct.model_construct(
        id=str(uuid.UUID(chunk_id)) if len(chunk_id) == 32 else int(chunk_id),
        vector={} if vector is None else vector.tolist(),
        payload=row | {"metadata": json.loads(row["metadata"] or "{}"), MARK: True},
    )


def _moving(point: models.PointStruct) -> models.OverwritePayloadOperation:
    change = models.SetPayload(payload=point.payload or {}, points=[point.id])
    return models.OverwritePayloadOperation(overwrite_payload=change)
