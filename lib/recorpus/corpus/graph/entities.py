"""What all mentions of an entity say of it: its name, type and spellings."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from recorpus.corpus.graph.ranks import first, with_evidence


def entities(mentions: DataFrame) -> DataFrame:
    """The commonest type, and the recipe's name or else the commonest spelling of the full name."""
    fresh = mentions.where("fresh")
    types = fresh.groupBy("entity", "type").count()
    names = fresh.groupBy(
        "entity",
        F.coalesce("given_name", "surface").alias("name"),
        ((F.col("key") != F.col("entity")) & F.col("given_name").isNull()).alias("short"),
    ).count()
    return (
        with_evidence(fresh, ["entity"])
        .join(first(types, 1, ["entity"], F.desc("count"), "type").drop("count", "rank"), "entity")
        .join(first(names, 1, ["entity"], "short", F.desc("count"), "name"), "entity")
        .select(
            F.col("entity").alias("key"),
            F.col("support").alias("mentions"),
            *("name", "type", "documents", "evidence"),
        )
    )


def aliases(mentions: DataFrame, recipe: DataFrame | None) -> DataFrame:
    seen = mentions.where("fresh").select(
        "entity", "key", F.col("surface").alias("spelling"), F.lit(1).alias("mentions")
    )
    if recipe is not None:
        given = recipe.select(F.col("given_entity").alias("entity"), "key", "spelling")
        live = given.join(seen.select("entity"), "entity", "left_semi")
        seen = seen.unionByName(live.withColumn("mentions", F.lit(0)))
    spellings = seen.groupBy("entity", F.col("key").alias("alias"), "spelling")
    return spellings.agg(F.sum("mentions").alias("mentions"))
