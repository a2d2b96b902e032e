"""The knowledge graph, recomputed from the stored mentions of all live chunks.

Two habits suit Sail. It holds a join's left side in memory, so the small side goes there. And a
window costs it some microseconds for each partition, so small groups are aggregated and joined.
"""

from collections.abc import Callable
from functools import partial

from pyspark.sql import DataFrame

from recorpus.corpus.chunks import with_mentions
from recorpus.corpus.graph import edges, entities, features, headers, hyperedges, resolution
from recorpus.corpus.graph.repairs import repaired
from recorpus.corpus.tables import Tables, together
from recorpus.store.derived import ALIASES, EDGES, HEADERS, HYPEREDGES, NODES


def build(tables: Tables, chunks: DataFrame) -> None:
    extracted = with_mentions(chunks, tables)
    recipe = resolution.recipe_aliases(tables)
    found = tables.keep(resolution.flat(extracted))
    mentions = tables.keep(resolution.resolve(tables.keep(repaired(found)), recipe))
    relations, members = together(
        partial(tables.keep, edges.relations(extracted, mentions)),
        partial(tables.keep, edges.sentence_members(mentions)),
    )
    pairs = edges.pairs(members)

    def write_edges_and_nodes() -> None:
        written, described = together(
            partial(tables.write, EDGES, edges.edges(relations, pairs)),
            partial(tables.keep, entities.entities(mentions)),
        )
        tables.write(NODES, features.with_features(tables, described, written))

    tasks: list[Callable[[], object]] = [
        write_edges_and_nodes,
        partial(tables.write, ALIASES, entities.aliases(mentions, recipe)),
        partial(tables.write, HYPEREDGES, hyperedges.hyperedges(members, relations)),
    ]
    if tables.request.headers:
        rows = headers.headers(chunks, mentions, relations, pairs)
        tasks.append(partial(tables.write, HEADERS, rows))
    together(*tasks)
