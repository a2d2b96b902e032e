"""A published version, open for reading."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import pyarrow as pa

from recorpus.api.arguments import Where, conditions
from recorpus.api.failures import own_errors
from recorpus.api.following import Follower
from recorpus.api.results import Hit, VersionInfo
from recorpus.api.streams import selected, stream
from recorpus.deliver import tables
from recorpus.deliver.export import export
from recorpus.errors import UsageError
from recorpus.search.searcher import Mode

Columns = Sequence[str] | None


class Version:
    """Made by `Corpus.open`. Threads may share one.

    Later runs do not change it, but a document that is retracted or purged leaves it at once.
    Its tables have the rows of the export's files, in the same order.
    """

    def __init__(self, follower: Follower) -> None:
        self._follower = follower

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the search index now. It is loaded again if it is needed."""
        self._follower.forget()

    @property
    def info(self) -> VersionInfo:
        return VersionInfo.of(self._follower.opened().snapshot.version)

    def search(
        self,
        query: str,
        *,
        mode: Mode = "hybrid",
        k: int = 10,
        where: Where = (),
        rerank: bool | str = False,
    ) -> list[Hit]:
        """The `k` best chunks that meet every condition in `where`."""
        return self.search_many([query], mode=mode, k=k, where=where, rerank=rerank)[0]

    def search_many(
        self,
        queries: Sequence[str],
        *,
        mode: Mode = "hybrid",
        k: int = 10,
        where: Where = (),
        rerank: bool | str = False,
    ) -> list[list[Hit]]:
        """The same for each query."""
        if isinstance(queries, str) or not all(isinstance(query, str) for query in queries):
            raise UsageError("`search` takes one string, and `search_many` a list of them.")
        opened = self._follower.opened()
        with own_errors():
            found = opened.searcher().search(queries, mode, k, conditions(where), rerank=rerank)
        return [[Hit.of(hit, opened.snapshot.version.number) for hit in hits] for hits in found]

    def chunks(self, columns: Columns = None) -> pa.RecordBatchReader:
        """As `corpus.parquet`. Vectors are read only if `embedding` is among the columns."""
        return self._stream(tables.CHUNKS, columns)

    def documents(self, columns: Columns = None) -> pa.RecordBatchReader:
        """As `documents.parquet`."""
        return self._stream(tables.DOCUMENTS, columns)

    def vocabulary(self, columns: Columns = None) -> pa.RecordBatchReader:
        """Each `term` with the `df` and `idf` of `bm25-stats.json`."""
        return self._stream(tables.VOCABULARY, columns)

    def postings(self, columns: Columns = None) -> pa.RecordBatchReader:
        """As `bm25-postings.parquet`."""
        return self._stream(tables.POSTINGS, columns)

    def nodes(self, columns: Columns = None) -> pa.RecordBatchReader:
        """As `graph-nodes.parquet`."""
        return self._stream(tables.NODES, columns)

    def edges(self, columns: Columns = None) -> pa.RecordBatchReader:
        """As `graph-edges.parquet`."""
        return self._stream(tables.EDGES, columns)

    def hyperedges(self, columns: Columns = None) -> pa.RecordBatchReader:
        """As `graph-hyperedges.parquet`."""
        return self._stream(tables.HYPEREDGES, columns)

    def export(
        self, folder: str | os.PathLike[str], *, shard_rows: int | None = None
    ) -> list[Path]:
        """Write the files of `recorpus export`, and return their paths."""
        if shard_rows is not None and shard_rows < 1:
            raise UsageError(f"`shard_rows` is {shard_rows}, not a positive int.")
        opened = self._follower.opened()
        with own_errors():
            return export(opened.snapshot, Path(folder).expanduser(), shard_rows)

    def _stream(self, table: tables.UserTable, columns: Columns) -> pa.RecordBatchReader:
        schema, opened = selected(table.schema, columns), self._follower.opened()

        def parts() -> Iterator[pa.Table]:  # It holds `opened`, and so keeps that open.
            yield from table.windows(opened.snapshot, schema.names)

        return stream(self._follower.head, opened.retractions, schema, parts())
