"""The read task: hash a batch of files, and parse and chunk those whose content is new."""

import functools
import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from recorpus.errors import BadContent, RecorpusError, Unreadable
from recorpus.formats.document import Document
from recorpus.hashing import content_hash, fingerprint, text_hash
from recorpus.models.identity import Model
from recorpus.models.tokens import TokenCounter
from recorpus.progress import Work
from recorpus.recipe import fingerprints
from recorpus.recipe.fingerprints import Reading
from recorpus.recipe.resolve import Recipe
from recorpus.sources import open_source
from recorpus.store import parquet
from recorpus.store.keys import KeyIndex, as_keys
from recorpus.store.location import Location
from recorpus.store.parquet import DataFile
from recorpus.store.schemas import DOCUMENTS
from recorpus.text.chunking import Chunker
from recorpus.workers import sandbox

HASHES = pa.schema(
    [("content_hash", pa.string()), ("stamp", pa.binary()), ("unreadable", pa.string())]
)
TEXTS_FOUND = pa.schema(
    [("text_hash", pa.string()), ("tokens", pa.int32()), ("is_chunk", pa.bool_())]
)


class File(NamedTuple):
    source: str
    path: str
    format: str


@dataclass(frozen=True)
class ReadJob:
    recipe: Recipe
    readings: Mapping[str, Reading]
    location: Location
    known: DataFile | None
    """The keys of stored documents that these files may turn out to be."""


@dataclass(frozen=True)
class Read:
    """All that the driver learns of a batch. The chunks' text goes to `staged` instead."""

    hashes: pa.Table
    documents: pa.Table
    texts: pa.Table
    staged: DataFile | None
    work: Work


def hash_files(recipe: Recipe, files: Sequence[File]) -> pa.Table:
    return pa.Table.from_pylist([row for row, _ in _hashed(recipe, files)], HASHES)


def read_files(job: ReadJob, files: Sequence[File], staging: str) -> Read:
    for format in {file.format for file in files}:
        require_same_code(fingerprints.reading(job.recipe, format), job.readings[format], format)
    known, work = _known(job.location, job.known), Work()
    hashes: list[dict[str, Any]] = []
    documents: dict[str, dict[str, Any]] = {}
    texts: dict[str, dict[str, Any]] = {}
    for file, (row, data) in zip(files, _hashed(job.recipe, files), strict=True):
        hashes.append(row)
        if data is None:
            continue
        work.files_read += 1
        reading = job.readings[file.format]
        keys = reading.key(row["content_hash"]), reading.bad_key(row["content_hash"])
        if keys[0] in documents or (known and (known.find(as_keys(pa.array(keys))) >= 0).any()):
            continue
        result = {"content_hash": row["content_hash"], "size": len(data)}
        try:
            document = _parse(job.recipe, file.format, data)
        except Unreadable as error:
            hashes[-1] = {"unreadable": str(error)}
            continue
        except BadContent as error:
            result |= {
                "document_key": keys[1],
                "read_fingerprint": reading.bad,
                "error": str(error),
            }
            result |= {"chunk_count": 0, "warnings": [], "chunks": []}
        else:
            result |= {"document_key": keys[0], "read_fingerprint": reading.good}
            result |= _chunked(job.recipe, document, texts)
        work.documents_parsed += 1
        documents[keys[0]] = result

    found = pa.Table.from_pylist(
        list(texts.values()), TEXTS_FOUND.append(pa.field("text", pa.string()))
    )
    staged = None
    if texts:
        size = parquet.write(job.location, staging, found.select(["text_hash", "text"]), "lz4")
        staged = DataFile(staging, size)
    return Read(
        pa.Table.from_pylist(hashes, HASHES),
        pa.Table.from_pylist(list(documents.values()), DOCUMENTS.schema),
        found.select(TEXTS_FOUND.names),
        staged,
        work,
    )


def require_same_code(here: object, driver: object, stage: str) -> None:
    if here != driver:
        raise RecorpusError(
            f"A worker's {stage} stage differs from the driver's, so their results would not "
            "match. Install the same versions of recorpus and its libraries on every node."
        )


def _hashed(recipe: Recipe, files: Sequence[File]) -> Iterator[tuple[dict[str, Any], bytes | None]]:
    sources = {name: open_source(source.uri) for name, source in recipe.settings.sources.items()}

    def read(file: File) -> tuple[dict[str, Any], bytes | None]:
        try:
            data, stamp = sources[file.source].read(file.path)
        except Unreadable as error:
            return {"unreadable": str(error)}, None
        return {"content_hash": content_hash(data), "stamp": stamp}, data

    readers = max((sources[file.source].readers for file in files), default=1)
    return map(read, files) if readers == 1 else _ahead(read, files, readers)


def _ahead(read: Callable[[File], Any], files: Sequence[File], readers: int) -> Iterator[Any]:
    with ThreadPoolExecutor(readers) as pool:
        pending: deque[Future[Any]] = deque()
        for file in files:
            pending.append(pool.submit(read, file))
            if len(pending) > readers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _parse(recipe: Recipe, format: str, data: bytes) -> Document:
    limits = recipe.settings.formats
    return sandbox.parse(format, data, limits.ocr, limits.cpu_seconds, limits.memory_mb)


def _chunked(
    recipe: Recipe, document: Document, texts: dict[str, dict[str, Any]]
) -> dict[str, Any]:
    """A document's columns. Its title and chunks are added to `texts`."""
    chunk = recipe.settings.chunk
    chunker = Chunker(_counter(recipe.embedder), recipe.max_tokens, chunk.overlap, chunk.min_tokens)
    chunks = []
    for piece in chunker.chunks(document.sections):
        key, section = text_hash(piece.text), piece.section
        texts[key] = {
            "text_hash": key,
            "text": piece.text,
            "tokens": piece.tokens,
            "is_chunk": True,
        }
        chunks.append(
            {"text_hash": key, "start": piece.start, "end": piece.end, "tokens": piece.tokens}
            | {name: getattr(section, name) for name in ("headings", "page", "slide", "sheet")}
        )
    title = text_hash(document.title)
    texts.setdefault(
        title, {"text_hash": title, "text": document.title, "tokens": 1, "is_chunk": False}
    )
    columns = {
        "title": document.title,
        "title_hash": title,
        "metadata": json.dumps(document.metadata, ensure_ascii=False, sort_keys=True),
        "chunks": chunks,
        "chunk_count": len(chunks),
        "warnings": document.warnings,
    }
    return columns | {"result_hash": fingerprint(columns)}


@functools.lru_cache(1)
def _counter(model: Model | None) -> TokenCounter:
    return TokenCounter(model)


@functools.lru_cache(1)
def _known(location: Location, file: DataFile | None) -> KeyIndex | None:
    return KeyIndex(as_keys(parquet.read(location, file)[0])) if file else None
