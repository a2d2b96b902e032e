"""Picks rows by a total order, so that no engine or partitioning gets to choose."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from recorpus.store.derived import MAX_EVIDENCE, PLACE


def ranked(rows: DataFrame, group: Sequence[str], *order: Column | str) -> DataFrame:
    """Adds `rank`, from 1. Rows that `order` cannot tell apart must be interchangeable."""
    return rows.withColumn("rank", F.row_number().over(Window.partitionBy(*group).orderBy(*order)))


def first(rows: DataFrame, limit: int, group: Sequence[str], *order: Column | str) -> DataFrame:
    return ranked(rows, group, *order).where(F.col("rank") <= limit)


def with_evidence(places: DataFrame, group: Sequence[str]) -> DataFrame:
    """Each group's `support`, `documents` and first few places: a hub's row stays small."""
    place = F.struct(*(field.name for field in PLACE))
    order = Window.partitionBy(*group).orderBy(*(field.name for field in PLACE))
    rows = places.withColumns(
        {"rank": F.row_number().over(order), "before": F.lag("document").over(order)}
    )
    return rows.groupBy(*group).agg(
        F.count("*").alias("support"),
        F.sum(F.when(F.col("before") == F.col("document"), 0).otherwise(1)).alias("documents"),
        F.sort_array(F.collect_list(F.when(F.col("rank") <= MAX_EVIDENCE, place))).alias(
            "evidence"
        ),
    )
