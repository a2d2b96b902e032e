"""Runs the printed views on real engines, and compares their rows with an export's."""

import json

import duckdb
import pyarrow.parquet as pq
import pytest

from recorpus.deliver.sql import views
from recorpus.history.reading import opened

FILES = {
    "chunks": "corpus",
    "documents": "documents",
    "bm25_postings": "bm25-postings",
    "graph_nodes": "graph-nodes",
    "graph_edges": "graph-edges",
    "graph_hyperedges": "graph-hyperedges",
}
_PLACE = ("source", "path", "ordinal")


def printed(store, dialect, version=None, ids=None):
    return views(store.snapshot(version), dialect, ids, lambda: opened(store, version))


def duck():
    return duckdb.connect(config={"autoinstall_known_extensions": False})


def on_duckdb(found, connection=None):
    connection = connection or duck()
    connection.execute(found.script())
    return {name: connection.sql(f"FROM {name}").to_arrow_table() for name in found.views}


def on_spark(found, spark):
    for statement in found.statements:
        spark.sql(statement)
    return {name: spark.table(name).toArrow() for name in found.views}


def assert_equal_export(tables, export, *, ids=False, graph=True, without=()):
    wanted = _exported(export, ids)
    wanted["chunks"] = [_without(row, *without) for row in wanted["chunks"]]
    wanted = {name: rows for name, rows in wanted.items() if graph or "graph" not in name}
    assert set(tables) == {*wanted, "bm25_vocabulary", "bm25_stats"}
    for name, rows in wanted.items():
        assert _ordered(tables[name].to_pylist()) == _ordered(rows), name

    stats = json.loads((export / "bm25-stats.json").read_text())
    terms = tables["bm25_vocabulary"].to_pydict()
    assert sorted(zip(terms["term"], terms["df"], strict=True)) == sorted(stats.pop("df").items())
    idf = dict(zip(terms["term"], terms["idf"], strict=True))
    assert idf == pytest.approx(stats.pop("idf"), rel=1e-14)
    assert tables["bm25_stats"].to_pylist() == [stats]


def _exported(export, ids):
    """Without `ids`, a chunk goes by its place and an entity by its key."""
    rows = {name: pq.read_table(export / f"{FILES[name]}.parquet").to_pylist() for name in FILES}
    places = {row["chunk_id"]: {name: row[name] for name in _PLACE} for row in rows["chunks"]}
    keys = {row["id"]: row["key"] for row in rows["graph_nodes"]}
    rows["bm25_postings"] = [row | places[row["chunk_id"]] for row in rows["bm25_postings"]]
    if ids:
        return rows

    def keyed(row):
        row = _without(row, "id", "chunk_id")
        for name in {"component", "head", "tail"} & set(row):
            row[f"{name}_key"] = keys[row.pop(name)]
        if "members" in row:
            row["member_keys"] = [keys[member] for member in row.pop("members")]
        if "evidence" in row:
            row["evidence"] = [_without(place, "chunk_id") for place in row["evidence"]]
        return row

    return {name: list(map(keyed, found)) for name, found in rows.items()}


def _without(row, *names):
    return {name: value for name, value in row.items() if name not in names}


def _ordered(rows):
    return sorted(json.dumps(row, sort_keys=True) for row in rows)
