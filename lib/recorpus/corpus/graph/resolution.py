"""Which entity each mention names. Only the recipe and the mention's own document decide."""

from pyspark.sql import DataFrame, Window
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
    mentions = mentions.join(_full_names(mentions), ["document", "key"], "left")

    # Beside Michael Jordan, a Jordan that is mostly tagged as a place stays a place. And beside a
    # "QB Frank Harris", which extractors take for a name, "QB" is not short for him.
    person = (F.col("type") == "person") & ~F.col("surface").rlike("^[A-Z]{2,3}$")
    votes = F.sum(F.when(person, 1).otherwise(-1))
    personal = votes.over(Window.partitionBy("document", "key")) >= 0
    place = Window.partitionBy("document", "key", "at").orderBy("ordinal", "index")
    fresh = F.row_number().over(place) == 1
    mentions = mentions.withColumns({"personal": personal, "fresh": fresh})
    entity = F.coalesce("given_entity", F.when(F.col("personal"), F.col("full_entity")), "key")
    label = F.coalesce("given_name", F.when(F.col("personal"), F.col("full_name")), "surface")
    return mentions.select(
        *(*CHUNK, "index", "at", *_PLACE, "type", "surface", "key", "given_name", "fresh"),
        entity.alias("entity"),
        label.alias("label"),
    )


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
