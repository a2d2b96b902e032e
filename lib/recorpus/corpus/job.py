"""The corpus job. It uses only DataFrames, and aggregates only integers, so engines agree."""

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from recorpus.corpus.request import Request

_LOW_BITS = 2**32 - 1


def run(spark: SparkSession, request: Request) -> dict[str, int]:
    """Write the corpus-level tables, and return the totals."""

    def table(name: str) -> DataFrame:
        reader = spark.read.format("delta").option("versionAsOf", request.pins[name])
        rows = reader.load(f"{request.root}/{name}")
        fingerprint = request.fingerprints.get(name)
        return rows.where(F.col("fingerprint") == fingerprint) if fingerprint else rows

    chunks = live_chunks(table("manifest"), table("documents"))
    counted = with_terms(chunks, table("terms"))
    vocabulary(counted).write.parquet(f"{request.root}/{request.outputs['vocabulary']}")

    results = counted.join(table("texts").select("text_hash"), "text_hash")
    hashes = ["body_row_hash", "title_row_hash"]
    if "vectors" in request.fingerprints:
        results = results.join(table("vectors").select("text_hash", "row_hash"), "text_hash")
        hashes.append("row_hash")
    return totals(results, hashes)


def live_chunks(manifest: DataFrame, documents: DataFrame) -> DataFrame:
    live = manifest.where(F.col("error").isNull()).select("document_key")
    return (
        live.join(documents.select("document_key", "title_hash", "chunks"), "document_key")
        .select("title_hash", F.explode("chunks").alias("chunk"))
        .select("title_hash", F.col("chunk.text_hash").alias("text_hash"))
    )


def with_terms(chunks: DataFrame, terms: DataFrame) -> DataFrame:
    """A chunk's terms are those of its text and those of its document's title."""
    for key, part in (("text_hash", "body"), ("title_hash", "title")):
        named = [F.col(name).alias(f"{part}_{name}") for name in ("terms", "length", "row_hash")]
        chunks = chunks.join(terms.select(F.col("text_hash").alias(key), *named), key)
    return chunks


def vocabulary(counted: DataFrame) -> DataFrame:
    terms = counted.select(F.explode(F.array_union("body_terms", "title_terms")).alias("term"))
    return terms.groupBy("term").agg(F.count(F.lit(1)).alias("df"))


def totals(results: DataFrame, hashes: list[str]) -> dict[str, int]:
    """The joins are inner ones, so a missing or doubled result shows in the count of chunks."""
    sums: dict[str, Column] = {
        "chunks": F.lit(1).cast("long"),
        "length": F.col("body_length").cast("long") + F.col("title_length"),
    }
    for name in hashes:  # Summed by halves, which cannot overflow.
        sums[f"{name}_low"] = F.col(name).bitwiseAND(F.lit(_LOW_BITS))
        sums[f"{name}_high"] = F.shiftright(name, 32)
    row = results.agg(*(F.sum(column).alias(name) for name, column in sums.items())).collect()[0]
    return {name: int(row[name] or 0) for name in sums}
