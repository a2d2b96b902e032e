"""Term frequencies, languages and repeated texts: what needs no model."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from recorpus.store.derived import PROFILE_SUMS


def vocabulary(counted: DataFrame) -> DataFrame:
    """A title's terms count towards `df`, as BM25 wants, but are no occurrences in the text."""
    terms = F.concat("body_terms", F.array_except("title_terms", "body_terms"))
    pairs = counted.select(terms.alias("term"), F.col("body_counts").alias("count"))
    return (
        pairs.select(F.inline(F.arrays_zip("term", "count")))
        .groupBy("term")
        .agg(F.count("*").alias("df"), F.sum(F.coalesce("count", F.lit(0))).alias("occurrences"))
    )


def languages(documents: DataFrame) -> DataFrame:
    sums = (F.sum(name).alias(name) for name in PROFILE_SUMS)
    profiles = documents.select("profile.*")
    return profiles.groupBy("language").agg(F.count("*").alias("documents"), *sums)


def repeats(chunks: DataFrame) -> DataFrame:
    each = chunks.groupBy("text_hash", "document").count()
    counts = F.sum("count").alias("chunks"), F.count("*").alias("documents")
    return each.groupBy("text_hash").agg(*counts).where(F.col("chunks") > 1)
