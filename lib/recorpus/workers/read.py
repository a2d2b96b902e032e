"""The read task: hash a batch of files, and parse, redact and chunk those whose content is new."""

import bisect
import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from recorpus.errors import BadContent, Unreadable
from recorpus.formats.document import Document
from recorpus.hashing import text_hash
from recorpus.progress import Work
from recorpus.recipe import fingerprints
from recorpus.recipe.fingerprints import Reading
from recorpus.recipe.resolve import Recipe
from recorpus.startup import keep_arrow_from_pandas
from recorpus.store import parquet
from recorpus.store.keys import KeyIndex, as_keys
from recorpus.store.location import Location
from recorpus.store.parquet import DataFile
from recorpus.store.row_hash import result_hash
from recorpus.store.schemas import DOCUMENTS, TEXTS
from recorpus.text.chunking import Chunker
from recorpus.text.flags import flags, hidden_spans
from recorpus.text.profile import profile
from recorpus.text.redaction import Redactor
from recorpus.workers import sandbox
from recorpus.workers.fetch import HASHES, File, fetch
from recorpus.workers.infer import require_same_code
from recorpus.workers.stages import Kind, token_counter

Row = dict[str, Any]
Spans = Mapping[str, Sequence[tuple[int, int, str]]]
"""What the redaction model found, by the hash of each passage."""
Sifted = tuple[Row, sandbox.Content | None]
"""A row of `HASHES`, and the content if no result is stored for it."""
FOUND = pa.schema([*TEXTS.schema, ("tokens", pa.int32()), ("kinds", pa.int8())])
_CHARS_PER_TOKEN = 4
_PARSED_AT_ONCE = 2**17


@dataclass(frozen=True)
class ReadJob:
    recipe: Recipe
    readings: Mapping[str, Reading]
    location: Location
    known: DataFile | None
    """The keys of stored documents that these files may turn out to be."""
    retracted: frozenset[str]
    """Content that is hashed, and never parsed."""


@dataclass(frozen=True)
class Read:
    """All that the driver learns of a batch. The text itself goes to `staged`."""

    hashes: pa.Table
    documents: pa.Table
    texts: pa.Table
    staged: DataFile | None
    work: Work


@dataclass(frozen=True)
class Survey:
    """The raw passages that the redaction model must see. They are never written anywhere."""

    passages: pa.Table
    keys: list[list[str]]
    """Of each file's passages."""
    work: Work


@dataclass
class _Texts:
    rows: dict[str, Row] = field(default_factory=dict)

    def add(self, text: str, kind: int, tokens: int | None = None) -> str:
        key = text_hash(text)
        row = self.rows.setdefault(key, {"text_hash": key, "text": text, "kinds": 0})
        row["kinds"] |= int(kind)
        row["tokens"] = tokens or row.get("tokens") or len(text) // _CHARS_PER_TOKEN + 1
        return key

    def table(self) -> pa.Table:
        return pa.Table.from_pylist(list(self.rows.values()), FOUND)


def survey_files(job: ReadJob, files: Sequence[File]) -> Survey:
    redactor, texts, work = fingerprints.redactor(job.recipe), _Texts(), Work()
    assert redactor
    keys = [
        [texts.add(text, 0) for text in redactor.passages(parsed)]
        if isinstance(parsed, Document)
        else []
        for _, parsed, _ in _parsed(job, files, work)
    ]
    return Survey(texts.table(), keys, work)


def read_files(job: ReadJob, files: Sequence[File], staging: str, spans: Spans) -> Read:
    keep_arrow_from_pandas()
    redactor, texts, work = fingerprints.redactor(job.recipe), _Texts(), Work()
    hashes, documents = [], []
    for found, parsed, result in _parsed(job, files, work):
        hashes.append(found)
        if isinstance(parsed, BadContent):
            result |= {"error": str(parsed), "chunk_count": 0, "warnings": [], "chunks": []}
        elif parsed is None:
            continue
        elif redacted := _redacted(redactor, parsed, spans):
            result |= {"passages": redacted[1]} | _chunked(job.recipe, redacted[0], texts)
        else:
            hashes[-1] = {"unreadable": "it changed while it was being read"}
            continue
        documents.append(result | {"result_hash": result_hash(result)})

    table, staged = texts.table(), None
    if len(table):
        size = parquet.write(job.location, staging, table.select(TEXTS.schema.names), "lz4")
        staged = DataFile(staging, size)
    return Read(
        pa.Table.from_pylist(hashes, HASHES),
        pa.Table.from_pylist(documents, DOCUMENTS.schema),
        table.drop_columns("text"),
        staged,
        work,
    )


def _parsed(
    job: ReadJob, files: Sequence[File], work: Work
) -> Iterator[tuple[Row, Document | BadContent | None, Row]]:
    """For each file: its row of `HASHES`, and if its content is new, that and its keys."""
    for format in {file.format for file in files}:
        require_same_code(fingerprints.reading(job.recipe, format), job.readings[format], format)
    seen: set[tuple[str, str]] = set()
    for group in _grouped(_sifted(job, files, work)):
        new = {(found["content_hash"], each[0]): each for found, each in group if each}
        new = {name: content for name, content in new.items() if name not in seen}
        parsed = sandbox.parse(list(new.values()), job.recipe.settings.formats)
        outcomes = dict(zip(new, parsed, strict=True))
        for found, content in group:
            if not content or (name := (found["content_hash"], content[0])) in seen:
                yield found, None, {}
            elif isinstance(outcome := outcomes[name], Unreadable):
                yield {"unreadable": str(outcome)}, None, {}
            else:
                seen.add(name)
                work.documents_parsed += 1
                reading = job.readings[content[0]]
                under = reading.bad if isinstance(outcome, BadContent) else reading.good
                yield found, outcome, _keys(found["content_hash"], under, len(content[1]))


def _sifted(job: ReadJob, files: Sequence[File], work: Work) -> Iterator[Sifted]:
    known = _known(job.location, job.known)
    for file, (found, data) in zip(files, fetch(job.recipe, files), strict=True):
        work.files_read += data is not None
        if data is None or file.retracted or found["content_hash"] in job.retracted:
            yield found, None
            continue
        reading, content = job.readings[file.format], found["content_hash"]
        stored = known and (reading.key(content) in known or reading.bad_key(content) in known)
        yield found, None if stored else (file.format, data)


def _grouped(files: Iterator[Sifted]) -> Iterator[list[Sifted]]:
    """Small files together, and a large one alone."""
    group: list[Sifted] = []
    size = 0
    for found, content in files:
        more = len(content[1]) if content else 0
        if group and size + more > _PARSED_AT_ONCE:
            yield group
            group, size = [], 0
        group.append((found, content))
        size += more
    yield group


def _keys(content: str, read_fingerprint: str, size: int) -> Row:
    return {
        "document_key": fingerprints.document_key(content, read_fingerprint),
        "read_fingerprint": read_fingerprint,
        "content_hash": content,
        "size": size,
    }


def _redacted(
    redactor: Redactor | None, document: Document, spans: Spans
) -> tuple[Document, list[str]] | None:
    """With the keys of its passages. None if the model has not seen them all."""
    if not redactor:
        return document, []
    keys = {passage: text_hash(passage) for passage in redactor.passages(document)}
    if not all(key in spans for key in keys.values()):
        return None
    found = {passage: spans[key] for passage, key in keys.items()}
    return redactor.redact(document, found), list(keys.values())


def _chunked(recipe: Recipe, document: Document, texts: _Texts) -> Row:
    chunk = recipe.settings.chunk
    chunker = Chunker(
        token_counter(recipe.embedder), recipe.max_tokens, chunk.overlap, chunk.min_tokens
    )
    hidden = hidden_spans(document)
    starts, ends = sorted(start for start, _ in hidden), sorted(end for _, end in hidden)
    chunks = [
        {
            "text_hash": texts.add(piece.text, Kind.CHUNK, piece.tokens),
            **{name: getattr(piece, name) for name in ("start", "end", "tokens")},
            **{
                name: getattr(piece.section, name)
                for name in ("headings", "page", "slide", "sheet")
            },
            "flags": flags(
                piece.text, bisect.bisect_left(starts, piece.end) > bisect.bisect(ends, piece.start)
            ),
        }
        for piece in chunker.chunks(document.sections)
    ]
    body = "".join(section.text for section in document.sections)
    return {
        "title": document.title,
        "title_hash": texts.add(document.title, Kind.TITLE),
        "body_hash": texts.add(body, Kind.BODY) if recipe.induces and chunks else None,
        "metadata": json.dumps(document.metadata, ensure_ascii=False, sort_keys=True),
        "chunks": chunks,
        "chunk_count": len(chunks),
        "profile": profile(body),
        "warnings": document.warnings,
    }


@functools.lru_cache(1)
def _known(location: Location, file: DataFile | None) -> KeyIndex | None:
    return KeyIndex(as_keys(parquet.read(location, file)[0])) if file else None
