"""What the embedder reads before a chunk: its entities, then triples about them.

A header draws on its own document alone, so no change to another document embeds it again.
"""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from recorpus.corpus.chunks import CHUNK, input_hash
from recorpus.corpus.graph.edges import TRIPLE
from recorpus.corpus.graph.ranks import first

MAX_ENTITIES = 8
MAX_TRIPLES = 6
_STATED, _ELSEWHERE, _TOGETHER = range(3)


def headers(
    chunks: DataFrame, mentions: DataFrame, relations: DataFrame, pairs: DataFrame
) -> DataFrame:
    named = mentions.groupBy(*CHUNK, "entity").agg(
        F.count_distinct("at").alias("count"),
        F.min("index").alias("index"),
        F.min_by(F.concat("label", F.lit(" ("), "type", F.lit(")")), "index").alias("line"),
    )
    named = first(named, MAX_ENTITIES, CHUNK, F.desc("count"), "index")
    triples = _triples(named, relations, pairs).withColumn("rank", F.col("rank") + MAX_ENTITIES)
    lines = named.select(*CHUNK, "rank", "line").unionByName(triples.select(*CHUNK, "rank", "line"))
    in_order = F.sort_array(F.collect_list(F.struct("rank", "line"))).alias("lines")
    texts = lines.groupBy(*CHUNK).agg(in_order)
    texts = texts.select(
        *CHUNK, F.array_join(F.transform("lines", lambda one: one["line"]), "\n").alias("text")
    )
    rows = chunks.join(texts, CHUNK, "left")
    return _keyed(rows.withColumn("header", F.coalesce("text", F.lit(""))))


def no_headers(chunks: DataFrame) -> DataFrame:
    return _keyed(chunks.withColumn("header", F.lit("")))


def _keyed(chunks: DataFrame) -> DataFrame:
    rows = chunks.select("document_key", "ordinal", "text_hash", "tokens", "header").distinct()
    return rows.withColumn("input_hash", input_hash("header"))


def _triples(named: DataFrame, relations: DataFrame, pairs: DataFrame) -> DataFrame:
    """The chunk's relations, then the document's about its entities, then shared sentences."""
    line = F.concat_ws(" ", "head_label", F.translate("type", "_", " "), "tail_label").alias("line")
    together = pairs.withColumn("type", F.lit("appears with"))
    offers = [
        rows.select(*CHUNK, *TRIPLE, line, F.lit(priority).alias("priority"), "start")
        for rows, priority in ((relations, _STATED), (together, _TOGETHER))
    ]
    # Chosen by hash, so that a new relation seldom displaces one that many chunks quote.
    lot = F.md5(F.concat_ws("\n", *TRIPLE))
    about = relations.select(
        "document", *TRIPLE, line, F.explode(F.array("head", "tail")).alias("entity")
    )
    about = about.groupBy("document", "entity", *TRIPLE).agg(F.min("line").alias("line"))
    elsewhere = (
        first(about, MAX_TRIPLES, ["document", "entity"], lot)
        .join(named.select(*CHUNK, "entity"), ["document", "entity"])
        .select(
            *CHUNK, *TRIPLE, "line", F.lit(_ELSEWHERE).alias("priority"), F.lit(0).alias("start")
        )
    )
    offered = elsewhere.unionByName(offers[0]).unionByName(offers[1])
    distinct = first(offered, 1, [*CHUNK, *TRIPLE], "priority", "start", "line").drop("rank")
    return first(distinct, MAX_TRIPLES, CHUNK, "priority", "start", lot)
