from graph import reference, samples
from recorpus.store.derived import EDGES, HYPEREDGES, NODES


def stored(snapshot, spec):
    rows = snapshot.read(spec).to_pylist()
    return [row | {"evidence": [tuple(p.values()) for p in row["evidence"]]} for row in rows]


def test_nodes_and_components_equal_the_reference(sample):
    expected, _, _ = reference.graph(samples.corpus(0), samples.ALIASES)
    assert {row.pop("key"): row for row in stored(sample, NODES)} == expected
    assert sample.version.totals["entities"] == len(expected)
    assert len({node["component"] for node in expected.values()}) > 5


def test_edges_equal_the_reference(sample):
    _, expected, _ = reference.graph(samples.corpus(0), samples.ALIASES)
    found = {(r.pop("head"), r.pop("type"), r.pop("tail")): r for r in stored(sample, EDGES)}
    assert found == expected
    assert sample.version.totals["edges"] == len(expected)


def test_hyperedges_equal_the_reference(sample):
    _, _, expected = reference.graph(samples.corpus(0), samples.ALIASES)
    columns = ["document", "ordinal", "start", "end", "kind", "members"]
    rows = sample.read(HYPEREDGES).to_pylist()
    assert sorted((*map(r.get, columns), tuple(r["relations"])) for r in rows) == expected
    assert {row["kind"] for row in rows if row["parts"] > 1} == {"sentence", "relation"}
