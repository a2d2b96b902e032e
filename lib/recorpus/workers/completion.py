"""Fills in the results that stored documents lack: after a killed run, or for a new model."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.hashing import input_hash
from recorpus.plan.columns import put
from recorpus.store.lookup import Lookup
from recorpus.store.schemas import DOCUMENTS, MENTIONS, SCHEMAS, TEXTS, VECTORS
from recorpus.workers.pipeline import Pipeline
from recorpus.workers.stages import STAGES, Kind

_DOCUMENTS_AT_ONCE = 100_000
_TOKENS_OF_A_TITLE, _TOKENS_OF_A_BODY = 10, 2_000


class Completion:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._writer = pipeline, pipeline.writer

    def documents(self, keys: pa.Array) -> None:
        pipeline = self._pipeline
        if not pipeline.recipe.induces:  # The texts of a new document went to every other stage.
            keys = keys.filter(~pipeline.has_parsed(keys))
        if not len(keys):
            return
        stored = self._writer.lookup(DOCUMENTS)
        for first in range(0, len(keys), _DOCUMENTS_AT_ONCE):
            part = stored.fetch(
                keys[first : first + _DOCUMENTS_AT_ONCE], ["title_hash", "body_hash", "chunks"]
            )
            texts = texts_of(part)
            for name in set(pipeline.plain_stages()) - {TEXTS.name}:
                for kind in Kind(STAGES[name].kinds):
                    self._want(name, texts[kind])
            pipeline.drain()
            if pipeline.recipe.induces:
                schemas = self._writer.lookup(SCHEMAS, pipeline.backlogs[SCHEMAS.name].fingerprint)
                self._want(MENTIONS.name, with_schemas(part, schemas))
                pipeline.drain()

    def headers(self, headers: pa.Table) -> None:
        """Embed chunks with the headers that the corpus job has given them."""
        wanted = headers.select(["text_hash", "tokens", "header", "input_hash"])
        self._want(VECTORS.name, wanted.rename_columns({"header": "context"}))
        self._pipeline.drain()

    def _want(self, stage: str, wanted: pa.Table) -> None:
        backlog = self._pipeline.backlogs[stage]
        key = "input_hash" if "input_hash" in wanted.schema.names else "text_hash"
        if not len(wanted := wanted.filter(backlog.claim(wanted[key]))):
            return
        positions = self._texts.positions(wanted["text_hash"])
        order = np.argsort(positions)
        wanted = put(wanted, text_hash=wanted[key]).take(order)
        for file, rows in self._texts.by_file(positions[order]):
            backlog.want(file, put(wanted[: len(rows)], row=rows))
            wanted = wanted[len(rows) :]

    @cached_property
    def _texts(self) -> Lookup:
        return self._writer.lookup(TEXTS)


def texts_of(documents: pa.Table) -> dict[Kind, pa.Table]:
    """The `text_hash` and `tokens` of stored documents' texts. Only a chunk's count is real."""

    def guessed(column: str, tokens: int) -> pa.Table:
        keys = documents[column].drop_null()
        return pa.table({"text_hash": keys, "tokens": np.full(len(keys), tokens, np.int32)})

    chunks = pc.list_flatten(documents["chunks"])
    return {
        Kind.CHUNK: pa.table(
            {name: pc.struct_field(chunks, name) for name in ("text_hash", "tokens")}
        ),
        Kind.TITLE: guessed("title_hash", _TOKENS_OF_A_TITLE),
        Kind.BODY: guessed("body_hash", _TOKENS_OF_A_BODY),
    }


def with_schemas(documents: pa.Table, schemas: Lookup) -> pa.Table:
    """Documents' chunks, each with its document's induced schema as `context`, and its key."""
    chunks = texts_of(documents)[Kind.CHUNK]
    bodies = documents["body_hash"].take(pc.list_parent_indices(documents["chunks"]))
    context = schemas.fetch(bodies, ["schema"])[0]
    keys = map(input_hash, chunks["text_hash"].to_pylist(), context.to_pylist())
    return put(chunks, context=context, input_hash=pa.array(keys, pa.string()))
