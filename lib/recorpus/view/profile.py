"""The corpus profile. The job counted; the ratios are made here."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recorpus.plan.columns import put
from recorpus.store import derived
from recorpus.store.schemas import TEXTS
from recorpus.store.store import Snapshot
from recorpus.text.profile import ratios
from recorpus.view import documents
from recorpus.view.graph import Graph, ordered

TOP = 100
"""How many of the commonest each list holds."""
_PATHS_LISTED = 20
_EXCERPT_CHARS = 200


def profile(snapshot: Snapshot) -> dict[str, Any]:
    live, graph = documents.live(snapshot), Graph(snapshot)
    languages = ordered(snapshot.read(derived.LANGUAGES), "-documents", "language")
    sums = {name: _sum(languages[name]) for name in derived.PROFILE_SUMS}
    terms = _terms(snapshot)
    overall = ratios(sums | {"distinct_words": terms["distinct"]})
    return {
        "documents": len(live),
        "chunks": _sum(live["chunk_count"]),
        **sums,
        "type_token_ratio": overall["type_token_ratio"],
        "compressibility": overall["compressibility"],
        "formats": _tally(live["format"]),
        "languages": [_language(row) for row in languages.to_pylist()],
        "terms": terms,
        "entities": _entities(graph),
        **_edges(graph),
        "duplicates": {"documents": _copies(live), "chunks": _repeats(snapshot)},
    }


def _language(sums: dict[str, Any]) -> dict[str, Any]:
    readability = ratios(sums | {"distinct_words": 0})["readability"]
    shown = {name: sums[name] for name in ("language", "documents", "words")}
    return shown | {"readability": readability}


def _terms(snapshot: Snapshot) -> dict[str, Any]:
    terms = snapshot.read(derived.VOCABULARY).filter(pc.field("occurrences") > 0)
    return {
        "distinct": len(terms),
        "occurrences": _sum(terms["occurrences"]),
        "seen_once": len(terms.filter(pc.field("occurrences") == 1)),
        "top": ordered(terms, "-occurrences", "term")[:TOP].to_pylist(),
    }


def _entities(graph: Graph) -> dict[str, Any]:
    nodes = graph.entities
    top = ordered(nodes.drop_columns(["evidence", "aliases"]), "-mentions", "key")[:TOP]
    return {
        "distinct": len(nodes),
        "mentions": _sum(nodes["mentions"]),
        "types": _tally(nodes["type"]),
        "components": len(pc.unique(nodes["component"])),
        "largest_component": pc.max(nodes["component_size"]).as_py() or 0,
        "top": top.select(["id", "name", "type", "mentions", "documents", "degree"]).to_pylist(),
    }


def _edges(graph: Graph) -> dict[str, Any]:
    columns = ["head", "type", "tail", "support", "documents"]
    edges = graph.snapshot.read(derived.EDGES).select(columns)
    untyped = pc.field("type") == derived.CO_OCCURS
    pairs, relations = edges.filter(untyped).drop_columns("type"), edges.filter(~untyped)

    def top(rows: pa.Table) -> dict[str, Any]:
        best = ordered(rows, "-support", *rows.schema.names)[:TOP]
        named = put(best, **{side: graph.named(best[side])["name"] for side in ("head", "tail")})
        return {"distinct": len(rows), "top": named.to_pylist()}

    return {
        "co_occurrence": top(pairs),
        "relations": {"types": _tally(relations["type"])} | top(relations),
    }


def _copies(live: pa.Table) -> dict[str, Any]:
    """Files with the same bytes."""
    groups = live.group_by("content_hash").aggregate([([], "count_all")])
    groups = ordered(groups.filter(pc.field("count_all") > 1), "-count_all", "content_hash")
    listed = live.filter(pc.is_in(live["content_hash"], groups["content_hash"][:TOP]))
    top = []
    for group in groups[:TOP].to_pylist():
        holders = listed.filter(pc.field("content_hash") == group["content_hash"])
        paths = holders.select(["source", "path"])[:_PATHS_LISTED].to_pylist()
        top.append({"content_hash": group["content_hash"], "copies": len(holders), "paths": paths})
    return {"distinct": len(groups), "surplus": _sum(groups["count_all"]) - len(groups), "top": top}


def _repeats(snapshot: Snapshot) -> dict[str, Any]:
    repeats = snapshot.read(derived.REPEATS)
    top = ordered(repeats, "-chunks", "text_hash")[:TOP]
    texts = snapshot.fetch(TEXTS, top["text_hash"], ["text"])["text"]
    top = put(top, excerpt=pc.utf8_slice_codeunits(texts, 0, _EXCERPT_CHARS))
    return {
        "distinct": len(repeats),
        "surplus": _sum(repeats["chunks"]) - len(repeats),
        "top": top.drop_columns("text_hash").to_pylist(),
    }


def _tally(values: pa.ChunkedArray) -> dict[str, int]:
    return dict(sorted((row["values"], row["counts"]) for row in values.value_counts().to_pylist()))


def _sum(values: pa.ChunkedArray) -> int:
    return pc.sum(values).as_py() or 0
