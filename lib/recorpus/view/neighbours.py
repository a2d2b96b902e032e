"""One entity of the graph, found by name, with its neighbours and the text that links them."""

import difflib
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recorpus.errors import RecorpusError
from recorpus.plan.columns import names, put
from recorpus.store.derived import CO_OCCURS, EDGES
from recorpus.store.store import Snapshot
from recorpus.text.mentions import entity_key
from recorpus.view import documents
from recorpus.view.graph import CITATION, NODES, Citations, Graph, ordered, places_in

_SUGGESTIONS = 5
_SPELLINGS_COMPARED = 50_000


def neighbourhood(snapshot: Snapshot, name: str, limit: int) -> dict[str, Any]:
    """Typed relations come first, then the best supported. `also` has others of that name."""
    graph = Graph(snapshot)
    key, *others = _find(graph, name)
    entity = graph.entities.filter(pc.field("key") == key).select(NODES.names)
    edges = snapshot.read(EDGES)
    edges = edges.filter((pc.field("head") == key) | (pc.field("tail") == key))
    edges = put(
        edges,
        untyped=pc.equal(edges["type"], CO_OCCURS),
        other=pc.if_else(pc.equal(edges["head"], key), edges["tail"], edges["head"]),
    )
    shown = ordered(edges, "untyped", "-support", "other", "type", "head")[:limit]
    quotes = iter(_quotes(snapshot, entity["evidence"], shown["evidence"]))

    (found,) = entity.to_pylist()
    found["evidence"] = list(islice(quotes, len(found["evidence"])))
    neighbours = [
        other
        | {
            "relation": edge["type"],
            "direction": "both" if edge["untyped"] else "out" if edge["head"] == key else "in",
            "support": edge["support"],
            "documents": edge["documents"],
            "evidence": list(islice(quotes, len(edge["evidence"]))),
        }
        for edge, other in zip(
            shown.to_pylist(), graph.named(shown["other"]).to_pylist(), strict=True
        )
    ]
    also = graph.named(pa.chunked_array([others], pa.string())).to_pylist()
    return {"entity": found, "edges": len(edges), "neighbours": neighbours, "also": also}


def _find(graph: Graph, name: str) -> list[str]:
    """The entity with that id or name, then those most often called by it."""
    if not len(graph.entities):
        raise RecorpusError(
            f"Version {graph.snapshot.version.number} has no entities. They are found by the "
            "model that extract.model names."
        )
    key = entity_key(name)
    exact = graph.entities.filter((pc.field("key") == key) | (pc.field("id") == name))
    called = graph.aliases.filter(pc.field("alias") == key)
    called = called.group_by("entity").aggregate([("mentions", "sum")])
    keys = exact["key"].to_pylist() + ordered(called, "-mentions_sum", "entity")[0].to_pylist()
    if not keys:
        near = ", ".join(f'"{other}"' for other in _similar(graph, key))
        raise RecorpusError(f'No entity is named "{name}".' + f" Did you mean {near}?" * bool(near))
    return list(dict.fromkeys(keys))


def _similar(graph: Graph, key: str) -> list[str]:
    """Names that are spelled nearly so, then common ones that contain it."""
    common = ordered(graph.aliases, "-mentions", "alias", "entity")
    compared = common[:_SPELLINGS_COMPARED]
    owners = dict(zip(*(compared[c].to_pylist()[::-1] for c in ("alias", "entity")), strict=True))
    keys = [owners[close] for close in difflib.get_close_matches(key, owners, _SUGGESTIONS, 0.8)]
    containing = common.filter(pc.match_substring(common["alias"], key))
    keys += pc.unique(containing["entity"])[:_SUGGESTIONS].to_pylist()
    best = pa.chunked_array([list(dict.fromkeys(keys))[:_SUGGESTIONS]], pa.string())
    return list(graph.named(best)["name"].to_pylist())


def _quotes(snapshot: Snapshot, *evidence: pa.ChunkedArray) -> list[dict[str, Any]]:
    places = pa.concat_tables(map(places_in, evidence))
    live = documents.live(snapshot)
    cited = documents.documents(snapshot, live.filter(pc.is_in(names(live), places["document"])))
    quoted = Citations(snapshot, [cited]).quote(places)
    return list(quoted.select([*(field.name for field in CITATION), "text"]).to_pylist())
