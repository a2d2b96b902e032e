"""Which entity each mention names. Only the recipe and the mention's own document decide."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from recorpus.corpus.aliases import spellings
from recorpus.corpus.chunks import CHUNK
from recorpus.corpus.tables import Tables

PARTICLES = (
    *("al", "bin", "da", "de", "del", "della", "den", "der", "di", "dos", "du", "el", "ibn"),
    *("la", "le", "mac", "st", "ten", "ter", "van", "von"),
)
_PLACE = ("start", "end", "sentence", "sentence_start", "sentence_end")


def recipe_aliases(tables: Tables) -> DataFrame | None:
    rows = spellings(tables.request.aliases)
    columns = "key string, spelling string, given_entity string, given_name string"
    return tables.spark.createDataFrame(rows, columns) if rows else None


def flat(extracted: DataFrame) -> DataFrame:
    """A row for each mention. `at` is its offset in the document."""
    rows = extracted.select(*CHUNK, "offset", F.posexplode("mentions").alias("index", "mention"))
    fields = (*_PLACE, "type", "surface", "key", "short_keys")
    return rows.select(
        *CHUNK,
        "index",
        (F.col("offset") + F.col("mention.start")).alias("at"),
        *(F.col(f"mention.{name}").alias(name) for name in fields),
    ).where(F.col("key") != "")


def resolve(mentions: DataFrame, recipe: DataFrame | None) -> DataFrame:
    """Adds `entity`, its `label` in this document, and `fresh`, for the first row at its place."""
    if recipe is None:
        nothing = F.lit(None).cast("string")
        mentions = mentions.withColumns({"given_entity": nothing, "given_name": nothing})
    else:
        mentions = mentions.join(F.broadcast(recipe.drop("spelling")), "key", "left")
    names = _full_names(mentions).join(_personal(mentions), ["document", "key"])

    # Chunks that overlap hold the same mention.
    place, order = ["document", "key", "at"], F.col("ordinal").cast("long") * 2**32 + F.col("index")
    repeated = mentions.groupBy(*place).agg(F.min(order).alias("first"), F.count("*").alias("rows"))
    mentions = names.join(mentions, ["document", "key"], "right")
    mentions = repeated.where(F.col("rows") > 1).join(mentions, place, "right")
    return mentions.select(
        *(*CHUNK, "index", "at", *_PLACE, "type", "surface", "key", "given_name"),
        (order == F.coalesce("first", order)).alias("fresh"),
        F.coalesce("given_entity", "full_entity", "key").alias("entity"),
        F.coalesce("given_name", "full_name", "surface").alias("label"),
    )


def _personal(mentions: DataFrame) -> DataFrame:
    """The keys that a document mostly uses for a person.

    Beside Michael Jordan, a Jordan that is mostly tagged as a place stays a place. And beside a
    "QB Frank Harris", which extractors take for a name, "QB" is not short for him.
    """
    person = (F.col("type") == "person") & ~F.col("surface").rlike("^[A-Z]{2,3}$")
    votes = F.sum(F.when(person, 1).otherwise(-1)).alias("votes")
    return mentions.groupBy("document", "key").agg(votes).where(F.col("votes") >= 0).drop("votes")


def _full_names(mentions: DataFrame) -> DataFrame:
    """The short keys that exactly one person of a document answers to."""
    people = mentions.select(
        "document",
        "key",
        F.coalesce("given_entity", "key").alias("full_entity"),
        F.coalesce("given_name", "surface").alias("full_name"),
        F.explode("short_keys").alias("short_key"),
    )
    # Other long endings are unsafe: "Singer Taylor Swift" would take in "Taylor Swift".
    short = F.col("short_key")
    people = people.where(~short.contains(" ") | F.substring_index(short, " ", 1).isin(*PARTICLES))
    # "Ten Hag" is no second person beside "Erik ten Hag".
    shortened = people.select("document", F.col("short_key").alias("key"))
    return (
        people.join(shortened, ["document", "key"], "left_anti")
        .groupBy("document", "short_key")
        .agg(
            F.min("full_entity").alias("least"),
            F.max("full_entity").alias("greatest"),
            F.min("full_name").alias("name"),
        )
        .where(F.col("least") == F.col("greatest"))
        .select(
            "document",
            F.col("short_key").alias("key"),
            F.col("least").alias("full_entity"),
            F.col("name").alias("full_name"),
        )
    )
