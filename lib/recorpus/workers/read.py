"""The read task: hash a batch of files, and parse, redact and chunk those whose content is new."""

import bisect
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from recorpus.errors import BadContent
from recorpus.formats.document import Document
from recorpus.hashing import text_hash
from recorpus.progress import Work
from recorpus.recipe import fingerprints
from recorpus.recipe.resolve import Recipe
from recorpus.startup import keep_arrow_from_pandas
from recorpus.store import parquet
from recorpus.store.parquet import DataFile
from recorpus.store.row_hash import result_hash
from recorpus.store.schemas import DOCUMENTS, TEXTS
from recorpus.text.chunking import Chunker
from recorpus.text.flags import flags, hidden_spans
from recorpus.text.profile import profile
from recorpus.text.redaction import Redactor
from recorpus.workers.fetch import HASHES, File
from recorpus.workers.parse import ReadJob, Row, handed_in, parse_files
from recorpus.workers.stages import Kind, token_counter

Spans = Mapping[str, Sequence[tuple[int, int, str]]]
"""What the redaction model found, by the hash of each passage."""
FOUND = pa.schema([*TEXTS.schema, ("tokens", pa.int32()), ("kinds", pa.int8())])
_CHARS_PER_TOKEN = 4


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
        for _, parsed, _ in parse_files(job, files, work)
    ]
    return Survey(texts.table(), keys, work)


def read_files(job: ReadJob, files: Sequence[File], staging: str, spans: Spans) -> Read:
    keep_arrow_from_pandas()
    redactor, texts, work = fingerprints.redactor(job.recipe), _Texts(), Work()
    hashes, documents, unseen = [], [], set()
    for found, parsed, result in parse_files(job, files, work):
        hashes.append(found)
        if isinstance(parsed, BadContent):
            result |= {"error": str(parsed), "chunk_count": 0, "warnings": [], "chunks": []}
        elif parsed is None:
            continue
        elif redacted := _redacted(redactor, parsed, spans):
            result |= {"passages": redacted[1]} | _chunked(job.recipe, redacted[0], texts)
        else:
            unseen.add(found["content_hash"])
            continue
        documents.append(result | {"result_hash": result_hash(result)})

    # Its copies in this batch were not parsed, and share its fate.
    changed = {"unreadable": "it changed while it was being read"}
    hashes = [changed if found.get("content_hash") in unseen else found for found in hashes]
    table, staged = texts.table(), None
    if len(table):
        size = parquet.write(job.location, staging, table.select(TEXTS.schema.names), "lz4")
        staged = DataFile(staging, size)
    handed_in(job.name).update(document["document_key"] for document in documents)
    return Read(
        pa.Table.from_pylist(hashes, HASHES),
        pa.Table.from_pylist(documents, DOCUMENTS.schema),
        table.drop_columns("text"),
        staged,
        work,
    )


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
