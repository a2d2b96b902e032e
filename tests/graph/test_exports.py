import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import networkx
import pyarrow.parquet as pq
import pytest
import rdflib

from graph.stores import document
from platforms.jvm import use_java
from recorpus.deliver.graph import write_graph
from recorpus.store.derived import DERIVED
from recorpus.store.store import Store
from recorpus.text.mentions import entity_key
from recorpus.view import chunks, documents
from recorpus.view.profile import profile

NAMES = [
    'Dwayne "The Rock" O\'Neil\\',
    "<script>&amp;</data>",
    "Bell\x07\x00\x1b\x7f\x9b\uffff",
    '""" . <a> <b> <c> . #',
    "x'); DROP TABLE nodes; --",
    "\\u0041 😀",
]
ODD_PATH = 'a "b"\n<c> & \x01.md'
RC = rdflib.Namespace("urn:recorpus:term:")
_BUILD_SAMPLE = """
import sys
from pathlib import Path
from graph import samples, stores
from recorpus.corpus import session
spark = session.start(sys.argv[2] or None, int(sys.argv[3]), False)
stores.publish(spark, Path(sys.argv[1]), samples.corpus(0), aliases=samples.ALIASES, headers=True)
"""


def exported(snapshot, folder):
    folder.mkdir()
    write_graph(snapshot, folder)
    (folder / "profile.json").write_text(json.dumps(profile(snapshot)))
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def table(folder, name):
    return pq.read_table(folder / f"graph-{name}.parquet").to_pylist()


def query(folder, statement, *values):
    with closing(sqlite3.connect(folder / "graph-hyperedges.sqlite")) as database:
        return database.execute(statement, values).fetchall()


@pytest.fixture(scope="module")
def folder(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "files"
    exported(sample, folder)
    return folder


def test_evidence_cites_the_exported_chunk_and_the_words_in_it(sample, folder):
    (window,) = documents.windows(sample)
    whole = chunks.whole(sample, window, chunks.cited(window, chunks.thin(window)))
    by_id = {chunk["chunk_id"]: chunk for chunk in whole.to_pylist()}

    def text(place):
        chunk = by_id[place["chunk_id"]]
        assert all(chunk[name] == place[name] for name in ("source", "path", "ordinal"))
        return chunk["text"][place["start"] : place["end"]]

    nodes = {node["id"]: node for node in table(folder, "nodes")}
    for node in nodes.values():
        assert {" ".join(text(p).split()) for p in node["evidence"]} <= {*node["aliases"], "\uf900"}
    for edge in table(folder, "edges"):
        for end in (nodes[edge["head"]], nodes[edge["tail"]]):
            passage = entity_key(text(edge["evidence"][0]))
            assert any(entity_key(alias) in passage for alias in end["aliases"])
    hyperedges = table(folder, "hyperedges")
    assert all(text(row) == row["text"] for row in hyperedges)
    assert len({row["id"] for row in hyperedges}) == sample.version.totals["hyperedges"]


def test_networkx_finds_the_same_degrees_and_components(folder):
    read = networkx.read_graphml(folder / "graph.graphml")
    assert read.number_of_edges() == len(table(folder, "edges"))
    plain = networkx.Graph(read.to_undirected())
    centrality = networkx.degree_centrality(plain)
    for node in table(folder, "nodes"):
        assert node["degree"] == plain.degree[node["id"]]
        assert node["centrality"] == pytest.approx(centrality[node["id"]])
        component = networkx.node_connected_component(plain, node["id"])
        assert node["component"] in component
        assert node["component_size"] == len(component)


def test_sqlite_leads_from_an_alias_to_hyperedges_and_their_text(folder):
    ((node,),) = query(folder, "SELECT node FROM aliases WHERE alias = ?", "big blue")
    found = query(
        folder,
        "SELECT id, fields, text FROM node_hyperedges JOIN hyperedges ON id = hyperedge "
        "WHERE node = ? ORDER BY hyperedges.rowid",
        node,
    )
    expected = [row for row in table(folder, "hyperedges") if node in row["members"]]
    assert [
        {"id": id, **json.loads(fields), "text": text} for id, fields, text in found
    ] == expected
    assert "International Business Machines" in expected[0]["names"]


def test_names_with_quotes_brackets_and_control_characters_stay_text(build, tmp_path):
    marked = " and ".join(f"[{name}|größe|hängt_an:1]" for name in NAMES)
    folder = tmp_path / "files"
    exported(build({ODD_PATH: document(marked)}), folder)

    triples = rdflib.Graph().parse(folder / "graph.ttl")
    assert sorted(map(str, triples.objects(None, rdflib.RDFS.label))) == sorted(NAMES)
    assert set(map(str, triples.objects(None, RC.path))) == {ODD_PATH}
    assert len(set(triples[: rdflib.URIRef("urn:recorpus:relation:h%C3%A4ngt_an") :])) == 5
    assert len(set(triples.subjects(RC.support))) == len(table(folder, "edges"))
    assert len(set(triples.subjects(RC.member))) == len(table(folder, "hyperedges"))

    nodes = networkx.read_graphml(folder / "graph.graphml").nodes.values()
    legal = {name.translate(dict.fromkeys([0, 7, 0x1B, 0xFFFF], "\ufffd")) for name in NAMES}
    assert {node["name"] for node in nodes} == legal
    assert {json.loads(node["evidence"])[0]["path"] for node in nodes} == {ODD_PATH}

    assert {name for (name,) in query(folder, "SELECT name FROM nodes")} == set(NAMES)


@pytest.mark.parametrize("corpus", [{}, {"a": []}, {"a": document("Nobody came.")}])
def test_a_corpus_without_entities_has_valid_empty_files(build, tmp_path, corpus):
    folder = tmp_path / "files"
    assert len(exported(build(corpus, headers=True), folder)) == 7
    assert not any(table(folder, name) for name in ("nodes", "edges", "hyperedges"))
    assert not rdflib.Graph().parse(folder / "graph.ttl")
    assert not networkx.read_graphml(folder / "graph.graphml")
    assert query(folder, "SELECT count(*) FROM hyperedges") == [(0,)]


def test_an_entity_goes_from_every_file_with_its_last_document(build, tmp_path):
    kept = {"a": document("[Ann|person] met [Bo|person].")}
    first = exported(build(kept), tmp_path / "first")
    more = exported(
        build(kept | {"b": document("[Ann|person] met [Cy|person].")}), tmp_path / "more"
    )
    assert all(first[name] != more[name] for name in first)
    assert exported(build(kept), tmp_path / "again") == first


@pytest.mark.parametrize(
    ("master", "partitions"),
    [
        ("", 1),
        ("", 7),
        ("local[2]", 3),
    ],
)
def test_engine_partitions_and_hash_seed_change_no_byte(
    sample, tmp_path, monkeypatch, master, partitions
):
    if master:
        use_java(monkeypatch)
    store = tmp_path / "store"
    env = {"PYTHONHASHSEED": str(partitions), "SPARK_LOCAL_IP": "127.0.0.1"}
    subprocess.run(
        [sys.executable, "-c", _BUILD_SAMPLE, store, master, str(partitions)],
        cwd=tmp_path,
        env=os.environ | env | {"PYTHONPATH": str(Path(__file__).parents[1])},
        check=True,
    )
    other = Store(str(store)).snapshot()
    assert other.version.totals == sample.version.totals
    assert exported(other, tmp_path / "other") == exported(sample, tmp_path / "sample")
    for spec in DERIVED:
        left, right = (sorted(map(repr, s.read(spec).to_pylist())) for s in (other, sample))
        assert left == right
