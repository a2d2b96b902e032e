"""What joins two entities: a relation that the extractor found, or a shared sentence."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from recorpus.corpus.chunks import CHUNK
from recorpus.corpus.graph.ranks import ranked, with_evidence
from recorpus.store.derived import CO_OCCURS, MAX_MEMBERS

TRIPLE = ["head", "type", "tail"]
_SENTENCE = [*CHUNK, "sentence"]


def relations(extracted: DataFrame, mentions: DataFrame) -> DataFrame:
    """A row for each relation between two entities, with the sentences that it spans."""
    rows = extracted.select(*CHUNK, F.explode("relations").alias("relation")).select(
        *CHUNK,
        F.col("relation.type").alias("type"),
        F.col("relation.head").alias("head_index"),
        F.col("relation.tail").alias("tail_index"),
    )
    taken = ("index", "label", "at", "sentence", "sentence_start", "sentence_end")
    for side in ("head", "tail"):
        named = (F.col(name).alias(f"{side}_{name}") for name in taken)
        ends = mentions.select(*CHUNK, F.col("entity").alias(side), *named)
        rows = rows.join(ends, [*CHUNK, f"{side}_index"])
    first = F.min("ordinal").over(Window.partitionBy("document", "type", "head_at", "tail_at"))
    return rows.where(F.col("head") != F.col("tail")).select(
        *(*CHUNK, *TRIPLE, "head_label", "tail_label"),
        F.least("head_sentence", "tail_sentence").alias("first_sentence"),
        F.greatest("head_sentence", "tail_sentence").alias("last_sentence"),
        F.least("head_sentence_start", "tail_sentence_start").alias("start"),
        F.greatest("head_sentence_end", "tail_sentence_end").alias("end"),
        (F.col("ordinal") == first).alias("fresh"),
    )


def sentence_members(mentions: DataFrame) -> DataFrame:
    """A row for each entity of a sentence, ranked in the order of the text."""
    members = mentions.groupBy(*_SENTENCE, "sentence_start", "sentence_end", "entity").agg(
        F.min("index").alias("index"),
        F.min("label").alias("label"),
        F.bool_or("fresh").alias("fresh"),
    )
    members = members.withColumnsRenamed({"sentence_start": "start", "sentence_end": "end"})
    return ranked(members, _SENTENCE, "index")


def pairs(members: DataFrame) -> DataFrame:
    """In a long list an entity is paired with those near it, so the pairs grow with its length."""
    heads = members.withColumnsRenamed({"entity": "head", "label": "head_label"})
    tails = members.select(
        *_SENTENCE,
        F.col("entity").alias("tail"),
        *(F.col(name).alias(f"tail_{name}") for name in ("label", "rank", "fresh")),
    )
    near = F.abs(F.col("rank") - F.col("tail_rank")) < MAX_MEMBERS
    return (
        heads.join(tails, _SENTENCE)
        .where((F.col("head") < F.col("tail")) & near)
        .select(
            *(*CHUNK, "head", "tail", "head_label", "tail_label", "start", "end"),
            F.lit(CO_OCCURS).alias("type"),
            (F.col("fresh") | F.col("tail_fresh")).alias("fresh"),
        )
    )


def edges(relations: DataFrame, pairs: DataFrame) -> DataFrame:
    """An edge's support is the number of passages that state it."""
    columns = [*TRIPLE, *CHUNK, "start", "end"]
    stated = relations.where("fresh").select(*columns).distinct()
    return with_evidence(stated.unionByName(pairs.where("fresh").select(*columns)), TRIPLE)
