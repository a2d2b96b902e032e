"""Groups of entities: those of a sentence, and those around a relation."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from recorpus.corpus.chunks import CHUNK
from recorpus.corpus.graph.ranks import ranked
from recorpus.store.derived import MAX_MEMBERS

REACH = 3
"""How many sentences a relation's hyperedge takes in on either side, within its chunk."""
_PASSAGE = [*CHUNK, "first_sentence", "last_sentence"]


def hyperedges(members: DataFrame, relations: DataFrame) -> DataFrame:
    sentence = F.col("sentence")
    sentences = members.withColumns({"first_sentence": sentence, "last_sentence": sentence})
    plain = _split(sentences).withColumns(
        {"kind": F.lit("sentence"), "relations": F.array().cast("array<string>")}
    )

    # Relations that span the same sentences have the same members, so they share a hyperedge.
    passages = relations.where("fresh").groupBy(*_PASSAGE)
    types = passages.agg(F.sort_array(F.collect_set("type")).alias("relations"))
    around = (
        types.select(*_PASSAGE)
        .join(members, CHUNK)
        .where(sentence.between(F.col("first_sentence") - REACH, F.col("last_sentence") + REACH))
        .groupBy(*_PASSAGE, "entity")
        .agg(
            F.min("index").alias("index"), F.min("start").alias("start"), F.max("end").alias("end")
        )
    )
    related = _split(ranked(around, _PASSAGE, "index").withColumn("fresh", F.lit(True)))
    return plain.unionByName(related.join(types, _PASSAGE).withColumn("kind", F.lit("relation")))


def _split(members: DataFrame) -> DataFrame:
    """Into parts of even size, in the order of the text, so that none has a lone member."""
    passage = Window.partitionBy(*_PASSAGE)
    sized = members.withColumns(
        {
            "size": F.count("*").over(passage),
            "wanted": F.max(F.col("fresh").cast("int")).over(passage),
        }
    )
    size = F.col("size")
    parts = _quotient(size + MAX_MEMBERS - 1, F.lit(MAX_MEMBERS))
    return (
        sized.where((size > 1) & (F.col("wanted") == 1))
        .withColumns({"parts": parts, "part": _quotient((F.col("rank") - 1) * parts, size)})
        .groupBy(*_PASSAGE, "part", "parts")
        .agg(
            F.min("start").alias("start"),
            F.max("end").alias("end"),
            F.sort_array(F.collect_list("entity")).alias("members"),
        )
    )


def _quotient(dividend: Column, divisor: Column) -> Column:
    return F.call_function("div", dividend.cast("long"), divisor.cast("long"))
