"""CocoIndex's local files, memoised functions and SQLite target.

Its examples mount a component for each file. One for each folder is several times as fast.
"""

import asyncio
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cocoindex as coco
from chunk_table import QUICK
from cocoindex.connectors import localfs, sqlite
from cocoindex.ops.text import RecursiveSplitter
from cocoindex.resources.file import FileLike
from job import CHUNK_CHARACTERS, Job

BYTES_A_TOKEN = 4.5
SOURCE = coco.ContextKey[Path]("source")
DATABASE = coco.ContextKey[sqlite.ManagedConnection]("database")
job, splitter = Job.from_arguments(), RecursiveSplitter()


@dataclass
class Row:
    id: str
    path: str
    text: str
    vector: bytes


def split(text: str, size: int) -> Iterator[str]:
    """The splitter counts bytes, so a chunk that the model would truncate is split again."""
    for chunk in splitter.split(text, size, chunk_overlap=0):
        if job.model and len(job.tokens(chunk.text)) > job.room:
            yield from split(chunk.text, size * 2 // 3)
        else:
            yield chunk.text


@coco.fn.as_async(batching=True, runner=coco.GPU)
def embed_batch(texts: list[str]) -> list[bytes]:
    return [vector.tobytes() for vector in job.embed(texts)]


@coco.fn(memo=True)
async def embed(text: str) -> bytes:
    return await embed_batch(text)


@coco.fn(memo=True)
async def ingest_folder(files: list[FileLike], table: Any) -> None:
    size = int(job.room * BYTES_A_TOKEN) if job.model else CHUNK_CHARACTERS
    rows = []
    for file in files:
        path, texts = file.file_path.path.as_posix(), split(await file.read_text(), size)
        rows += [Row(f"{path}#{n}", path, text, b"") for n, text in enumerate(texts)]
    if job.model:
        vectors = await asyncio.gather(*(embed(row.text) for row in rows))
        for row, vector in zip(rows, vectors, strict=True):
            row.vector = vector
    for row in rows:
        table.declare_row(row=row)


@coco.fn
async def ingest() -> None:
    schema = await sqlite.TableSchema.from_class(Row, primary_key=["id"])
    table = await sqlite.mount_table_target(DATABASE, "chunks", schema)
    folders = defaultdict(list)
    async for path, file in localfs.walk_dir(SOURCE, recursive=True).items():
        # Memos belong to a component, so with a single one a moved file keeps its vectors.
        folders["all" if job.stand_in else os.path.dirname(path)].append(file)
    await coco.mount_each(ingest_folder, folders.items(), table)


@coco.lifespan
def environment(builder: coco.EnvironmentBuilder) -> Iterator[None]:
    builder.settings.db_path = job.state / "cocoindex"
    builder.provide(SOURCE, job.source)
    with sqlite.managed_connection(job.state / "chunks.db") as database:
        with database.readonly() as connection:
            connection.executescript(QUICK)
        builder.provide(DATABASE, database)
        yield


with coco.runtime():
    coco.App(coco.AppConfig(name="bench"), ingest).update_blocking()
