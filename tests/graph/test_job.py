import dataclasses
import math
from itertools import pairwise

import pytest

from graph.stores import document
from recorpus.corpus.graph.features import components
from recorpus.corpus.request import Request
from recorpus.corpus.tables import Tables
from recorpus.store import derived
from recorpus.view.graph import Graph


def rows(snapshot, spec):
    return snapshot.read(spec).to_pylist()


@pytest.mark.parametrize("length", [64, 20_000])
def test_a_chain_takes_rounds_in_the_logarithm_of_its_length(spark, tmp_path, length):
    names = [f"{number:05}" for number in range(length)]
    links = [*pairwise(names), *pairwise(reversed(names))]
    tables = Tables(spark, Request(str(tmp_path), {}, {}, {}))
    found = components(tables, spark.createDataFrame(links, "node string, other string"))
    assert dict(found.collect()) == dict.fromkeys(names, names[0])
    # A round keeps two tables.
    assert len(list((tmp_path / "scratch").iterdir())) <= 2 * math.log2(length) + 3


def test_a_sentence_of_hundreds_of_entities_is_split_and_loses_none(build):
    snapshot = build({"list": document(", ".join(f"[N{n}|x|next:1]" for n in range(301)))})
    for kind in ("sentence", "relation"):
        parts = [row for row in rows(snapshot, derived.HYPEREDGES) if row["kind"] == kind]
        assert {len(part["members"]) for part in parts} == {11, 12}
        assert sorted(part["part"] for part in parts) == list(range(parts[0]["parts"]))
        assert len({member for part in parts for member in part["members"]}) == 301
    assert snapshot.version.totals["edges"] < 301 * derived.MAX_MEMBERS
    assert {node["component"] for node in rows(snapshot, derived.NODES)} == {"n0"}


def test_a_hub_is_counted_in_full_and_cites_a_few_places(build):
    snapshot = build({f"{n:03}": document(f"[Hub|x] met [N{n}|x].") for n in range(300)})
    hub = Graph(snapshot).entities.to_pylist()[0]
    assert (hub["documents"], hub["degree"], hub["centrality"]) == (300, 300, 1.0)
    assert [place["document"] for place in hub["evidence"]] == [f"main/{n:03}" for n in range(10)]


def test_without_an_extractor_the_graph_is_empty(build):
    snapshot = build({"a": document("[Ann|person] met [Bo|person].")}, extract=False)
    assert not any(rows(snapshot, spec) for spec in (*derived.GRAPH, derived.HEADERS))
    assert snapshot.version.totals["entities"] == 0


def test_a_title_counts_towards_df_but_does_not_occur(build):
    snapshot = build({"a": document("the cat the\n\ndog", 1)}, extract=False)
    found = {r["term"]: (r["df"], r["occurrences"]) for r in rows(snapshot, derived.VOCABULARY)}
    assert found == {"the": (2, 2), "title": (2, 0), "cat": (1, 1), "dog": (1, 1)}


@pytest.mark.parametrize("schema", ["", '{"entities": {"café": ""}}'])
def test_mentions_are_found_under_the_schema_of_their_document(build, schema):
    totals = build({"a": document("[Ann|person] met [Bo|person].")}, schema=schema).version.totals
    assert (totals["chunks"], totals["entities"]) == (1, 2)


def test_the_digest_covers_mentions_and_the_graph(build):
    (chunk,) = document("[Ann|person] met [Bo|person].")
    first, second = chunk.extraction.mentions
    doubtful = dataclasses.replace(
        chunk.extraction, mentions=(first, dataclasses.replace(second, score=0.6))
    )
    versions = [
        build({"a": [chunk]}),
        build({"a": [dataclasses.replace(chunk, extraction=doubtful)]}),
        build({"a": [chunk]}, aliases={"Ann": ["Annie"]}),
        build({"a": [chunk]}),
    ]
    digests = [snapshot.version.digest for snapshot in versions]
    assert len(set(digests)) == 3
    assert digests[0] == digests[-1]
