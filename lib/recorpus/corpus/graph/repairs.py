"""Mends two faults of extractors: a name found in two pieces, and a piece that is no name."""

import re

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from recorpus.corpus.chunks import CHUNK

_WORDS = """
    a an the this that these those i me my we us our you your he his she her it its they their
    is are was were be has have not no and or but of in on at to for with by from as if
    what when where which why how mr mrs ms dr jr sr inc ltd com based
"""
# In capitals most of them are names: IT, US, AS.
NO_NAMES = ["THE", *re.findall(r"\w+", _WORDS + _WORDS.title())]


def repaired(mentions: DataFrame) -> DataFrame:
    return _rejoined(mentions).where(~F.col("surface").isin(NO_NAMES))


def _rejoined(mentions: DataFrame) -> DataFrame:
    """Pieces such as "Ohio" and "State" side by side are one name, if the document has it whole.

    Both rows become the whole name, so that a relation of either piece still finds it.
    """
    loose = F.translate("key", "-", " ")
    following = mentions.select(
        *(*CHUNK, "sentence"),
        (F.col("index") - 1).alias("index"),
        F.col("start").alias("next_start"),
        F.col("end").alias("next_end"),
        loose.alias("next_key"),
    )
    gap = F.col("next_start") - F.col("end")
    glue = F.when(gap == 1, " ").when(gap == len("'s "), "'s ")
    neighbours = (
        mentions.join(following, [*CHUNK, "sentence", "index"])
        .where(glue.isNotNull())
        .select(
            *(*CHUNK, "index", "start", "at"),
            F.col("next_end").alias("end"),
            F.concat(loose, glue, "next_key").alias("joined"),
        )
    )
    name = ("key", "surface", "type")
    wholes = mentions.select("document", loose.alias("joined"), *name).distinct()
    found = neighbours.join(wholes, ["document", "joined"])
    fields = ("start", "end", "at", *name)
    pieces = found.select(
        *CHUNK,
        F.explode(F.array("index", F.col("index") + 1)).alias("piece"),
        F.struct(*fields).alias("whole"),
    )
    # A piece in the middle goes with the one before it.
    pieces = pieces.groupBy(*CHUNK, F.col("piece").alias("index")).agg(
        F.min("whole").alias("whole")
    )

    def mended(field: str) -> Column:
        return F.coalesce(F.col(f"whole.{field}"), F.col(field))

    rows = pieces.join(mentions, [*CHUNK, "index"], "right")
    short_keys = F.when(F.col("whole").isNull(), F.col("short_keys"))
    changes = {field: mended(field) for field in fields} | {"short_keys": short_keys}
    return rows.withColumns(changes).drop("whole")
