"""A version's graph as users get it: in order, with ids, floats and citations."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.hashing import text_hash
from recorpus.plan.columns import Rows, names, put, rows_of
from recorpus.store import derived
from recorpus.store.schemas import TEXTS
from recorpus.store.store import Snapshot
from recorpus.view import chunks, documents

_STRINGS = pa.list_(pa.string())
_BATCH_ROWS = 2**15

CITATION = pa.struct(
    [
        ("source", pa.string()),
        ("path", pa.string()),
        ("chunk_id", pa.string()),
        ("ordinal", pa.int32()),
        ("start", pa.int32()),
        ("end", pa.int32()),
    ]
)
"""`start` and `end` count the characters of the chunk's text."""
NODES = pa.schema(
    [
        *((name, pa.string()) for name in ("id", "name", "type", "key")),
        ("aliases", _STRINGS),
        *((name, pa.int64()) for name in ("mentions", "documents", "degree", "strength")),
        ("centrality", pa.float64()),
        ("component", pa.string()),
        ("component_size", pa.int64()),
        ("evidence", pa.list_(CITATION)),
    ]
)
EDGES = pa.schema(
    [
        *((name, pa.string()) for name in ("id", "head", "type", "tail", "head_name", "tail_name")),
        ("support", pa.int64()),
        ("documents", pa.int64()),
        ("evidence", pa.list_(CITATION)),
    ]
)
HYPEREDGES = pa.schema(
    [
        ("id", pa.string()),
        ("kind", pa.string()),
        ("members", _STRINGS),
        ("names", _STRINGS),
        ("relations", _STRINGS),
        ("part", pa.int32()),
        ("parts", pa.int32()),
        *CITATION,
        ("text", pa.string()),
    ]
)


class Citations:
    """Says which chunk a stored place lies in, for the places of some documents."""

    def __init__(self, snapshot: Snapshot, windows: Iterable[pa.Table]) -> None:
        self._snapshot = snapshot
        entries, cited = [], []
        for window in windows:
            entries.append(window.select(["source", "path", "chunk_count"]))
            found = chunks.cited(window, chunks.thin(window))
            cited.append(found.select(["chunk_id", "text_hash"]))
        self._documents, self._chunks = pa.concat_tables(entries), pa.concat_tables(cited)
        self._names = names(self._documents)
        self._firsts = np.cumsum([0, *np.asarray(self._documents["chunk_count"])])

    def cite(self, places: pa.Table) -> pa.Table:
        """Adds the columns of `CITATION`, and `text_hash`."""
        document = rows_of(places["document"], self._names)
        owner = self._documents.take(document)
        chunk = self._chunks.take(self._firsts[document] + np.asarray(places["ordinal"]))
        return put(
            places,
            source=owner["source"],
            path=owner["path"],
            chunk_id=chunk["chunk_id"],
            text_hash=chunk["text_hash"],
        )

    def quote(self, places: pa.Table) -> pa.Table:
        """Cites them, and adds their `text`."""
        cited = self.cite(places)
        keys = pc.unique(cited["text_hash"])
        texts = self._snapshot.fetch(TEXTS, keys, ["text"])["text"].to_pylist()
        rows = rows_of(cited["text_hash"], keys).tolist()
        spans = zip(rows, cited["start"].to_pylist(), cited["end"].to_pylist(), strict=True)
        return put(cited, text=pa.array((texts[i][a:b] for i, a, b in spans), pa.string()))

    def evidence(self, lists: pa.ChunkedArray) -> pa.ListArray:
        cited = self.cite(places_in(lists)).select([field.name for field in CITATION])
        return _grouped(cited.to_struct_array(), np.asarray(pc.list_value_length(lists)))


class Graph:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    @cached_property
    def entities(self) -> pa.Table:
        """Stored nodes in the order of their keys, with the columns of `NODES`, yet uncited."""
        nodes = self.snapshot.read(derived.NODES).sort_by("key")
        nodes = put(nodes, id=_ids(nodes["key"]))
        root = rows_of(nodes["component"], nodes["key"])
        owners = rows_of(self.aliases["entity"], nodes["key"])
        return put(
            nodes,
            aliases=_grouped(self.aliases["spelling"], np.bincount(owners, minlength=len(nodes))),
            centrality=np.asarray(nodes["degree"]) / max(len(nodes) - 1, 1),
            component=nodes["id"].take(root),
            component_size=np.bincount(root)[root],
        )

    @cached_property
    def aliases(self) -> pa.Table:
        return ordered(self.snapshot.read(derived.ALIASES), "entity", "spelling")

    @cached_property
    def citations(self) -> Citations:
        return Citations(self.snapshot, documents.windows(self.snapshot))

    def nodes(self) -> Iterator[pa.Table]:
        for batch in self._batches(self.entities):
            yield put(batch, evidence=self.citations.evidence(batch["evidence"])).select(
                NODES.names
            )

    def edges(self) -> Iterator[pa.Table]:
        stored = ordered(self.snapshot.read(derived.EDGES), "head", "tail", "type")
        for batch in self._batches(stored):
            head, tail = self.named(batch["head"]), self.named(batch["tail"])
            yield put(
                batch,
                id=_ids(head["id"], batch["type"], tail["id"]),
                head=head["id"],
                tail=tail["id"],
                head_name=head["name"],
                tail_name=tail["name"],
                evidence=self.citations.evidence(batch["evidence"]),
            ).select(EDGES.names)

    def hyperedges(self) -> Iterator[pa.Table]:
        within = ("first_sentence", "last_sentence", "kind", "part")
        stored = self.snapshot.read(derived.HYPEREDGES)
        stored = put(stored, row=rows_of(stored["document"], names(self.snapshot.manifest)))
        for batch in self._batches(ordered(stored, "row", "ordinal", *within)):
            quoted = self.citations.quote(batch)
            members = self.named(pc.list_flatten(batch["members"]))
            sizes = np.asarray(pc.list_value_length(batch["members"]))
            yield put(
                quoted,
                id=_ids(*(quoted[name].cast(pa.string()) for name in ("chunk_id", *within))),
                members=_grouped(members["id"], sizes),
                names=_grouped(members["name"], sizes),
            ).select(HYPEREDGES.names)

    def named(self, keys: pa.ChunkedArray) -> pa.Table:
        """The id, name and type that go with each key."""
        return self.entities.select(["id", "name", "type"]).take(
            rows_of(keys, self.entities["key"])
        )

    def _batches(self, rows: pa.Table) -> Iterator[pa.Table]:
        # Each batch indexes the entities and documents anew, so batches grow with those.
        size = max(_BATCH_ROWS, len(self.entities) // 4, len(self.snapshot.manifest) // 4)
        return (rows[start : start + size] for start in range(0, len(rows), size))


def changed_entities(old: Snapshot, new: Snapshot) -> dict[str, list[str]]:
    """Sorted names. An entity has changed if its name, type, counts or edges have."""
    facts = ["key", "name", "type", "mentions", "documents"]
    before, after = (side.read(derived.NODES).select(facts) for side in (old, new))
    links = [
        side.read(derived.EDGES).select(["head", "type", "tail", "support"]) for side in (old, new)
    ]
    touched = [_without(after, before, facts)["key"]]
    for left, right in (links, links[::-1]):
        edges = _without(left, right, left.schema.names)
        touched += [edges["head"], edges["tail"]]
    keys = pa.chunked_array([part for column in touched for part in column.chunks], pa.string())
    kept = after.filter(pc.is_in(after["key"], before["key"]))
    found = {
        "added": _without(after, before, ["key"]),
        "removed": _without(before, after, ["key"]),
        "changed": kept.filter(pc.is_in(kept["key"], keys)),
    }
    return {change: sorted(rows["name"].to_pylist()) for change, rows in found.items()}


def ordered(rows: pa.Table, *columns: str) -> pa.Table:
    """A leading minus sorts a column from the greatest."""
    return rows.sort_by(
        [(name.lstrip("-"), "descending" if name[0] == "-" else "ascending") for name in columns]
    )


def places_in(evidence: pa.ChunkedArray) -> pa.Table:
    return pa.Table.from_struct_array(pc.list_flatten(evidence).combine_chunks())


def _without(rows: pa.Table, others: pa.Table, columns: list[str]) -> pa.Table:
    return rows.join(others, columns, join_type="left anti")


def _ids(*columns: pa.ChunkedArray) -> pa.ChunkedArray:
    joined = pc.binary_join_element_wise(*columns, "\0")
    return pa.chunked_array([pa.array((text_hash(v.as_py()) for v in joined), pa.string())])


def _grouped(values: pa.ChunkedArray, sizes: Rows) -> pa.ListArray:
    offsets = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, values.combine_chunks())
