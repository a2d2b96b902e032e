"""Real stores, filled with marked-up text in place of a model's findings."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

import pyarrow as pa

from recorpus.corpus import job
from recorpus.corpus.request import Request
from recorpus.hashing import fingerprint, input_hash, text_hash
from recorpus.models.extraction import Extraction, Mention, Relation
from recorpus.recipe.resolve import resolve
from recorpus.recipe.validate import validate
from recorpus.store import parquet
from recorpus.store.derived import DERIVED, PROFILE_SUMS
from recorpus.store.parquet import DataFile
from recorpus.store.schemas import TABLES
from recorpus.store.store import Store
from recorpus.store.versions import Version
from recorpus.store.writer import Writer
from recorpus.text.mentions import annotate
from recorpus.text.terms import terms

TITLE = "the title"
_NO_MODELS = {"embed": {"model": "none"}, "extract": {"model": "none"}}
_MARK = re.compile(r"\[([^|\]]+)\|(\w+)(?:\|(\w+):(\d+))?\]")


@dataclass(frozen=True)
class Chunk:
    text: str
    start: int
    extraction: Extraction

    @property
    def found(self):
        return annotate(self.text, self.extraction)


def document(marked, size=None, overlap=0):
    """`[Ann|person|knows:2]` is a mention with a relation to the second mention after it.

    Paragraphs are cut into chunks of `size`, of which the first `overlap` repeat the last chunk's.
    """
    paragraphs = marked.split("\n\n")
    size = size or len(paragraphs)
    chunks = []
    for first in range(0, max(len(paragraphs) - overlap, 1), size - overlap):
        start = sum(len(_MARK.sub(r"\1", paragraph)) + 2 for paragraph in paragraphs[:first])
        chunks.append(_chunk("\n\n".join(paragraphs[first : first + size]), start))
    return chunks


def _chunk(marked, start):
    marks, mentions, relations, markup = list(_MARK.finditer(marked)), [], [], 0
    for index, mark in enumerate(marks):
        at = mark.start() - markup
        mentions.append(Mention(at, at + len(mark[1]), mark[2], 0.9))
        markup += len(mark[0]) - len(mark[1])
        if mark[3] and index + int(mark[4]) < len(marks):
            relations.append(Relation(index, index + int(mark[4]), mark[3], 0.8))
    return Chunk(_MARK.sub(r"\1", marked), start, Extraction(tuple(mentions), tuple(relations)))


def publish(spark, folder, documents, *, aliases=None, headers=False, extract=True, schema=None):
    """Run the job over documents, given as chunks by path, and return the version's snapshot."""
    store = Store(str(folder))
    stages = {"terms": "t"}
    if extract:
        stages["mentions"] = "m"
    if schema is not None:
        stages["schemas"] = "s"
    with Writer(store) as writer:
        for name, rows in _results(documents, schema).items():
            spec, stage = TABLES[name], stages.get(name)
            if rows and (stage or not spec.staged):
                table = pa.Table.from_pylist(list(rows.values()), spec.schema)
                writer.replace(spec, [parquet.write_rows(store.location, spec, table, stage)])
        outputs = {spec.name: parquet.new_name(spec) for spec in DERIVED}
        given = (stages, outputs, writer.scratch, aliases or {}, headers)
        job.derive(spark, Request(store.location.uri, writer.pins(), *given))
        for spec in DERIVED:
            files = store.location.walk(outputs[spec.name] + "/")
            writer.replace(spec, [DataFile(*file) for file in files if file[0].endswith("parquet")])
        totals = job.totals(spark, Request(store.location.uri, writer.pins(), *given))
        number, now = len(store.versions()) + 1, datetime.now(UTC)
        recipe = resolve(validate(_NO_MODELS), None, lambda: "cpu")
        writer.publish(
            Version(number, now, fingerprint(totals), recipe, stages, writer.pins(), totals, {})
        )
    return store.snapshot()


def _results(documents, schema):
    tables = {name: {} for name in ("manifest", "documents", "texts", "terms", "mentions")}
    if schema is not None:
        tables["schemas"] = {}

    def add(table, key, **columns):
        row_hash = int(fingerprint(key, columns)[:15], 16)
        tables[table][key] = {"text_hash": key, "row_hash": row_hash, **columns}

    def add_text(text):
        key, counts = text_hash(text), Counter(terms(text))
        add("texts", key, text=text)
        add("terms", key, length=counts.total(), terms=list(counts), counts=list(counts.values()))
        return key

    for path, chunks in sorted(documents.items()):
        places = []
        for chunk in chunks:
            key = add_text(chunk.text)
            add("mentions", input_hash(key, schema), **chunk.found)
            end = chunk.start + len(chunk.text)
            places.append(
                {"text_hash": key, "start": chunk.start, "end": end, "tokens": 7, "headings": []}
            )
        key = fingerprint(places)
        outcome = {"document_key": key, "content_hash": key, "chunk_count": len(chunks)}
        tables["manifest"][path] = {"source": "main", "path": path, "format": "text", **outcome}
        profile = dict.fromkeys(PROFILE_SUMS, 10) | {"language": path.partition("/")[0][:2]}
        own = {"title_hash": add_text(TITLE), "body_hash": key, "metadata": "{}", "chunks": places}
        add("documents", key, **outcome, **own, profile=profile)
        if schema is not None:
            add("schemas", key, schema=schema)
    return tables
