"""The corpus job. It uses only DataFrames, and aggregates only integers, so engines agree."""

from collections.abc import Callable
from functools import partial

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import ArrayType, DataType, StructType

from recorpus.corpus import graph, statistics
from recorpus.corpus.chunks import (
    live_chunks,
    live_documents,
    with_mentions,
    with_terms,
    with_vectors,
)
from recorpus.corpus.graph.headers import no_headers
from recorpus.corpus.request import Request
from recorpus.corpus.tables import Tables, together
from recorpus.store.derived import (
    ALIASES,
    EDGES,
    HEADERS,
    HYPEREDGES,
    LANGUAGES,
    NODES,
    REPEATS,
    VOCABULARY,
)
from recorpus.store.spec import TableSpec

_LOW_BITS = 2**32 - 1
_COUNTED = {"entities": NODES, "aliases": ALIASES, "edges": EDGES, "hyperedges": HYPEREDGES}


def derive(spark: SparkSession, request: Request) -> None:
    """Write the corpus-level tables."""
    tables = Tables(spark, request)
    tables.open("manifest", "documents", *_stages(request, "terms", "mentions"))
    chunks = live_chunks(tables)
    counted = with_terms(chunks, tables.read("terms"))
    tasks: list[Callable[[], object]] = [
        partial(tables.write, VOCABULARY, statistics.vocabulary(counted)),
        partial(tables.write, LANGUAGES, statistics.languages(live_documents(tables))),
        partial(tables.write, REPEATS, statistics.repeats(chunks)),
    ]
    if "mentions" in request.fingerprints:
        tasks.append(partial(graph.build, tables, chunks))
    elif request.headers:
        tasks.append(partial(tables.write, HEADERS, no_headers(chunks)))
    together(*tasks)


def totals(spark: SparkSession, request: Request) -> dict[str, int]:
    """Counts, and sums of hashes for the digest. The pins must include what `derive` wrote."""
    tables = Tables(spark, request)
    tables.open("manifest", "documents", "texts", *_stages(request, "terms", "mentions", "vectors"))
    tasks = [partial(_chunk_totals, tables)]
    if "mentions" in request.fingerprints:
        tasks += [partial(_table_totals, tables, name, spec) for name, spec in _COUNTED.items()]
    found = dict.fromkeys(_COUNTED, 0)
    for part in together(*tasks):
        found |= part
    return found


def _stages(request: Request, *names: str) -> list[str]:
    return [name for name in names if name in request.fingerprints]


def _chunk_totals(tables: Tables) -> dict[str, int]:
    """The joins are inner ones, so a missing or doubled result shows in the count of chunks."""
    results = with_terms(live_chunks(tables), tables.read("terms"))
    results = results.join(tables.read("texts").select("text_hash"), "text_hash")
    hashes = ["body_row_hash", "title_row_hash"]
    if "vectors" in tables.request.fingerprints:
        results = with_vectors(results, tables)
        hashes.append("row_hash")
    if "mentions" in tables.request.fingerprints:
        results = with_mentions(results, tables)
        hashes.append("mentions_row_hash")
    sums = {"chunks": F.lit(1), "length": F.col("body_length") + F.col("title_length")}
    for name in hashes:  # Summed by halves, which cannot overflow.
        sums[f"{name}_low"] = F.col(name).bitwiseAND(F.lit(_LOW_BITS))
        sums[f"{name}_high"] = F.shiftright(name, 32)
    return _summed(results, sums)


def _table_totals(tables: Tables, name: str, spec: TableSpec) -> dict[str, int]:
    fields = from_arrow_schema(spec.schema).fields
    row = F.concat_ws("\t", *(_as_text(F.col(field.name), field.dataType) for field in fields))
    sums = {name: F.lit(1), f"{name}_hash": F.crc32(row.cast("binary"))}
    return _summed(tables.read(spec.name), sums)


def _as_text(column: Column, kind: DataType) -> Column:
    """Engines spell nested values differently, so only strings and integers are left to them."""
    if not isinstance(kind, ArrayType):
        return column.cast("string")
    if isinstance(kind.elementType, StructType):
        names = kind.elementType.names
        column = F.transform(
            column, lambda one: F.concat_ws("\t", *(one[name].cast("string") for name in names))
        )
    return F.array_join(column, "\n")


def _summed(rows: DataFrame, sums: dict[str, Column]) -> dict[str, int]:
    columns = (F.sum(column.cast("long")).alias(name) for name, column in sums.items())
    (row,) = rows.agg(*columns).collect()
    return {name: int(row[name] or 0) for name in sums}
