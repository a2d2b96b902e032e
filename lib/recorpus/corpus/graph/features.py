"""An entity's place in the graph: its degree, strength and connected component."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from recorpus.corpus.tables import Tables


def with_features(tables: Tables, entities: DataFrame, edges: DataFrame) -> DataFrame:
    """Direction and type play no part: `degree` counts neighbours, and `strength` support."""
    links = _both_ways(
        edges.select(F.col("head").alias("node"), F.col("tail").alias("other"), "support")
    )
    links = tables.keep(links.groupBy("node", "other").agg(F.sum("support").alias("support")))
    degrees = links.groupBy(F.col("node").alias("key")).agg(
        F.count("*").alias("degree"), F.sum("support").alias("strength")
    )
    found = components(tables, links.drop("support")).withColumnRenamed("node", "key")
    return (
        entities.join(degrees, "key", "left")
        .join(found, "key", "left")
        .withColumns(
            {
                "degree": F.coalesce("degree", F.lit(0)),
                "strength": F.coalesce("strength", F.lit(0)),
                "component": F.coalesce("component", "key"),
            }
        )
    )


def components(tables: Tables, links: DataFrame) -> DataFrame:
    """Each linked node and the least node of its component. `links` holds both directions.

    Every round merges neighbours and names the groups by a hash. As the names are in no order,
    a constant share of the nodes goes each round, on a chain as on any other graph.
    """
    rounds: list[DataFrame] = []
    while not rounds or not links.isEmpty():
        groups = tables.keep(_groups(links, len(rounds)))
        rounds.append(groups)
        moved = links.join(groups, "node").select("group", F.col("other").alias("node"))
        moved = moved.join(groups.withColumnRenamed("group", "other"), "node")
        between = moved.where(F.col("group") != F.col("other"))
        links = tables.keep(between.select(F.col("group").alias("node"), "other").distinct())

    final = rounds.pop()
    for groups in reversed(rounds):
        later = final.select(F.col("node").alias("group"), F.col("group").alias("later"))
        final = groups.join(later, "group", "left").select(
            "node", F.coalesce("later", "group").alias("group")
        )
    final = tables.keep(final)
    least = final.groupBy("group").agg(F.min("node").alias("component"))
    return final.join(least, "group").drop("group")


def _groups(links: DataFrame, round: int) -> DataFrame:
    """A node joins its least neighbour's least neighbour."""
    nearest = links.groupBy("node").agg(F.min("other").alias("other"))
    nearest = nearest.select("node", F.least("node", "other").alias("via"))
    onward = nearest.select(F.col("node").alias("via"), F.col("via").alias("leader"))
    name = F.md5(F.concat(F.lit(f"{round}:"), "leader"))
    return nearest.join(onward, "via").select("node", name.alias("group"))


def _both_ways(links: DataFrame) -> DataFrame:
    back = links.select(F.col("other").alias("node"), F.col("node").alias("other"), "support")
    return links.unionByName(back)
