"""What is particular to one kind of sink."""

import threading

import numpy as np
import psycopg
import pyarrow as pa
import pytest

from recorpus.deliver import feed
from recorpus.deliver.sinks import lancedb
from recorpus.deliver.sinks.pgvector import Pgvector
from recorpus.plan.columns import put
from recorpus.proof import sinks
from recorpus.recipe.sinks import Sink

on_postgres = pytest.mark.parametrize("feeding", ["pgvector"], indirect=True)
on_lance = pytest.mark.parametrize("feeding", ["lancedb"], indirect=True)


def plan(url, query):
    with psycopg.connect(url) as db:
        db.execute("SET enable_seqscan = off")
        return str(db.execute(f"EXPLAIN {query}").fetchall())


def made_up(count, dimensions):
    vectors = np.random.default_rng(0).random((count, dimensions), np.float32)
    rows = put(
        feed.deletes(pa.array(map(str, range(count)))),
        change=["upsert"] * count,
        metadata=["{}"] * count,
        embedding=list(vectors),
    )
    return rows.cast(feed.FEED).to_batches()


@on_postgres
def test_postgres_uses_its_indexes_and_rewrites_only_changed_rows(feeding):
    feeding.sent()
    url, (table,) = feeding.sink.url, feeding.sink.tables()
    for clause, index in {
        f"ORDER BY embedding <=> '{[1] * 384}' LIMIT 3": "embedding_idx",
        """WHERE metadata @> '{"team": "a"}'""": "metadata_idx",
        "WHERE path = 'a.md'": "path_idx",
    }.items():
        assert index in plan(url, f"SELECT text FROM chunks {clause}")
    feeding.note("b.md", "tides")
    feeding.sent()
    by_writer = feeding.sink.sql(f"SELECT count(*) FROM {table} GROUP BY xmin::text ORDER BY 1")
    assert [row["count"] for row in by_writer] == [1, 4]


@on_postgres
def test_grants_and_views_outlast_a_switch_under_any_name(feeding):
    name = feeding.sink.table = 'My "odd".table; %s {} é'
    feeding.sent(f"sinks.out.table={name}", "embed.model=none")
    quoted = psycopg.sql.Identifier(name).as_string()
    feeding.sink.sql(
        f"CREATE VIEW mine AS SELECT * FROM {quoted}; GRANT SELECT ON {quoted} TO PUBLIC"
    )
    feeding.sent(feeding.settings[0])
    assert {len(row["embedding"]) for row in feeding.sink.rows("mine")} == {384}
    granted = "SELECT table_name FROM information_schema.table_privileges WHERE grantee = 'PUBLIC'"
    assert {"table_name": name} in feeding.sink.sql(granted)


@on_postgres
def test_wide_vectors_get_a_half_precision_index_or_none(feeding):
    url, notices = feeding.sink.url, []
    target = Pgvector(Sink(kind="pgvector", url=url), notices.append)
    target.fill(made_up(3, 3072), 3072, "")
    order = f"ORDER BY embedding::halfvec(3072) <=> '{[1] * 3072}' LIMIT 1"
    assert "embedding_idx" in plan(url, f"SELECT text FROM chunks {order}")
    target.fill(made_up(3, 4096), 4096, "")
    target.close()
    assert [len(row["embedding"]) for row in feeding.sink.rows()] == [4096] * 3
    assert "halfvec(3072)" in notices[0] and "cannot index" in notices[1]


@on_postgres
def test_a_sink_that_hangs_stops_neither_publishing_nor_the_next_sink(feeding):
    other = ("sinks.other.kind=lancedb", f"sinks.other.url={feeding.root}/other")
    feeding.run(*other)
    feeding.note("c.md", "tides")
    with psycopg.connect(feeding.sink.url) as db:
        db.execute("LOCK TABLE chunks")
        hung, other = feeding.run("sinks.out.timeout_seconds=1")["sinks"]
    assert "no answer in time" in hung["error"]
    assert (other["version"], other["upserted"]) == (2, 2)
    assert feeding.sent("sinks.other=none", "sinks.out.timeout_seconds=60") == (2, 0, 0)
    assert not [thread for thread in threading.enumerate() if "recorpus sink" in thread.name]


@on_postgres
def test_verify_finds_a_wrong_vector_and_a_stray(feeding):
    feeding.sent()
    (table,), last = feeding.sink.tables(), feeding.chunks()[-1]
    nudged = [last["embedding"][0] + 1e-6, *last["embedding"][1:]]
    feeding.sink.sql(f"""
        UPDATE {table} SET embedding = '{nudged}' WHERE chunk_id = '{last["chunk_id"]}';
        INSERT INTO chunks (chunk_id, recorpus) VALUES ('it''s stray', true)
    """)
    (found,) = sinks.differences(feeding.store.snapshot())
    assert (
        found.detail == "rows missing or with another vector: 1; rows that should not be there: 1"
    )
    assert feeding.sent() == (1, 0, 1)


@on_lance
def test_lance_filters_by_metadata_and_loses_doubled_rows(feeding):
    feeding.write("b.md.metadata.json", '{"team": "legal"}')
    feeding.sent()
    table = feeding.sink.open()
    hits = table.search([1.0] * 384).where("json_get_string(metadata, 'team') = 'legal'").to_list()
    assert [hit["path"] for hit in hits] == ["b.md"] * 2
    table.add(table.to_arrow()[:1])
    assert feeding.sent() == (1, 0, 1)


@on_lance
def test_a_purge_leaves_lance_no_old_version_file_or_term(feeding):
    from lancedb.index import FTS

    feeding.note("c.md", "zqxjkv")
    feeding.note("long.md", *(f"number {n}" for n in range(30)))
    feeding.sent("embed.model=none")
    feeding.sink.open().create_index("text", config=FTS())
    before = set((feeding.root / "lancedb").rglob("*.lance")) - {
        feeding.root / "lancedb/chunks.lance"
    }
    feeding.purge("c.md")
    files = [file for file in (feeding.root / "lancedb").rglob("*") if file.is_file()]
    assert not [file for file in files if file in before or b"zqxjkv" in file.read_bytes()]
    for version in (table := feeding.sink.open()).list_versions():
        table.checkout(version["version"])
        assert "c.md" not in table.to_arrow()["path"].to_pylist()
    assert feeding.sink.open().search("glass", query_type="fts").to_list()[0]["path"] == "b.md"


def test_a_large_lance_table_gets_a_vector_index_and_is_compacted(tmp_path, monkeypatch):
    monkeypatch.setattr(lancedb, "_FEWEST_INDEXED", 300)
    monkeypatch.setattr(lancedb, "_MOST_SMALL_FRAGMENTS", 2)
    target = lancedb.Lance(Sink(kind="lancedb", url=str(tmp_path)), print)
    target.fill(made_up(300, 16), 16, "")
    target.apply([*made_up(3, 16), *made_up(1, 16)])
    table = lancedb.lancedb.connect(tmp_path).open_table("chunks")
    assert {index.columns[0] for index in table.list_indices()} == {"chunk_id", "path", "embedding"}
    assert table.count_rows() == 300 and table.stats()["fragment_stats"]["num_fragments"] <= 2
