"""The live chunks, and the stored results that belong to each."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from recorpus.corpus.tables import Tables
from recorpus.hashing import KEY_BYTES

CHUNK = ["document", "ordinal"]
"""The columns that name a chunk."""


def live_documents(tables: Tables) -> DataFrame:
    """A row for each path, so content that two paths hold counts twice."""
    live = tables.read("manifest").where(F.col("error").isNull())
    named = live.select(F.concat_ws("/", "source", "path").alias("document"), "document_key")
    return named.join(tables.read("documents"), "document_key")


def live_chunks(tables: Tables) -> DataFrame:
    inherited = ["document", "document_key", "title_hash"]
    inherited += ["body_hash"] * ("schemas" in tables.request.fingerprints)
    chunks = live_documents(tables).select(
        *inherited, F.posexplode("chunks").alias("ordinal", "chunk")
    )
    return chunks.select(
        *inherited,
        "ordinal",
        F.col("chunk.text_hash").alias("text_hash"),
        F.col("chunk.tokens").alias("tokens"),
        F.col("chunk.start").alias("offset"),
    )


def with_terms(chunks: DataFrame, terms: DataFrame) -> DataFrame:
    """A chunk's terms are those of its text and those of its document's title.

    Sail holds the left side of a join in memory, so the long lists are joined last.
    """
    names = ("terms", "counts", "length", "row_hash")
    for key, part in (("title_hash", "title"), ("text_hash", "body")):
        named = [F.col(name).alias(f"{part}_{name}") for name in names]
        chunks = chunks.join(terms.select(F.col("text_hash").alias(key), *named), key)
    return chunks


def with_mentions(chunks: DataFrame, tables: Tables) -> DataFrame:
    key = F.col("text_hash")
    if "schemas" in tables.request.fingerprints:
        schemas = tables.read("schemas").select(F.col("text_hash").alias("body_hash"), "schema")
        chunks, key = chunks.join(schemas, "body_hash"), input_hash("schema")
    found = tables.read("mentions").select(
        F.col("text_hash").alias("mentions_key"),
        F.col("row_hash").alias("mentions_row_hash"),
        "mentions",
        "relations",
    )
    return chunks.withColumn("mentions_key", key).join(found, "mentions_key")


def with_vectors(chunks: DataFrame, tables: Tables) -> DataFrame:
    if tables.request.headers:
        headers = tables.read("headers").select("document_key", "ordinal", "input_hash")
        chunks = chunks.join(headers, ["document_key", "ordinal"])
    key = "input_hash" if tables.request.headers else "text_hash"
    vectors = tables.read("vectors").select(F.col("text_hash").alias(key), "row_hash")
    return chunks.join(vectors, key)


def input_hash(context: str) -> Column:
    """The key of a result that was computed from a chunk's text and the column `context`."""
    both = F.substring(F.sha2(F.concat("text_hash", context), 256), 1, 2 * KEY_BYTES)
    return F.when(F.col(context) == "", F.col("text_hash")).otherwise(both)
