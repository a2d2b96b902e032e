import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driver import MINILM, Project
from recorpus.deliver import feed
from recorpus.history.diff import changed_chunks

TOPICS = ["Ada Lovelace met Charles Babbage in London", "rain", "otters", "glass", "tides"]


def document(*topics):
    return "".join(f"# On {t}\n\nA few plain words about {t}, for the record.\n\n" for t in topics)


def changes(project, first, second):
    batches = changed_chunks(project.store, first, second)
    return pa.Table.from_batches(batches, feed.FEED).to_pylist()


def assert_leads(project, first, second, exports):
    """To exactly the second export, with no row that changes nothing, and rightly labelled."""
    held = {row["chunk_id"]: row for row in exports[first]}
    rows = changes(project, first, second)
    assert len({row["chunk_id"] for row in rows}) == len(rows)
    for row in rows:
        change, before = row.pop("change"), held.pop(row["chunk_id"], None)
        if change == "delete":
            assert before and row["text"] is None
            continue
        kept = before and all(before[key] == row[key] for key in ("text", "embedding"))
        assert row != before and change == ("update" if kept else "upsert")
        held[row["chunk_id"]] = row
    assert held == {row["chunk_id"]: row for row in exports[second]}


FILE = st.tuples(st.lists(st.sampled_from(TOPICS), max_size=4), st.sampled_from([None, "a", "b"]))


@settings(max_examples=4)
@given(st.lists(st.dictionaries(st.sampled_from("wxyz"), FILE), min_size=3, max_size=3))
def test_the_feed_leads_from_any_version_to_any_other(tmp_path_factory, machines, states):
    project, exports = Project(tmp_path_factory.mktemp("feed"), machines), {0: []}
    for state in states:
        for file in project.source.iterdir():
            file.unlink()
        project.write("fixed.md", document("salt"))
        for name, (topics, team) in state.items():
            project.write(f"{name}.md", document(*topics))
            if team:
                project.write(f"{name}.md.metadata.json", json.dumps({"team": team}))
        version = project.run()["version"]
        exports[version] = project.chunks()
    for first in exports:
        for second in set(exports) - {0}:
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(feed, "_CHUNKS_AT_ONCE", 3)
                assert_leads(project, first, second, exports)


def test_the_feed_follows_models_and_headers_and_survives_a_purge(project):
    project.write("a.md", document(*TOPICS[:3]))
    project.write("b.md", document("salt"))
    exports = {0: []}
    for overrides in (
        [],
        [f"embed.model={MINILM}"],
        ["extract.model=dslim/distilbert-NER", "context.graph_header=true"],
        ["extract.threshold=1.0"],
    ):
        version = project.run(*overrides)["version"]
        exports[version] = project.chunks()
    assert [row["header"] for row in exports[3]] != [row["header"] for row in exports[4]]
    for first in exports:
        for second in set(exports) - {0}:
            assert_leads(project, first, second, exports)
    project.write("c.md", document("wolverines"))
    project.run()
    project.retract("c.md")
    project.purge("b.md")
    assert {row["path"] for row in changes(project, 5, 3)} == {"a.md", None}
    left = [row for row in exports[3] if row["path"] == "a.md"]
    assert_leads(project, 0, 3, {0: [], 3: left})
    assert {row["path"] for row in changes(project, 3, 7)} == {"a.md"}
    assert "purge" in project.cli("diff", 3, 7, "--chunks").err


def test_only_changed_documents_are_looked_at(project, monkeypatch):
    for topic in TOPICS[1:]:
        project.write(f"{topic}.md", document(topic))
    project.run()
    project.write("rain.md", document("snow", "rain"))
    project.run()
    seen, real = set(), feed.documents.documents

    def noting(snapshot, entries):
        seen.update(entries["path"].to_pylist())
        return real(snapshot, entries)

    monkeypatch.setattr(feed.documents, "documents", noting)
    assert [row["change"] for row in changes(project, 1, 2)] == ["upsert", "update"]
    assert seen == {"rain.md"}


def test_a_retracted_document_is_deleted_by_id_and_never_shown(project):
    project.write("a.md", document("rain"))
    project.write("secret.md", document("otters"))
    project.run()
    (secret,) = [row["chunk_id"] for row in project.chunks() if row["path"] == "secret.md"]
    project.retract("secret.md")
    (row,) = changes(project, 1, 2)
    assert {k: v for k, v in row.items() if v} == {"change": "delete", "chunk_id": secret}
    assert changes(project, 2, 1) == []
    assert [row["path"] for row in changes(project, 0, 1)] == ["a.md"]


def test_the_command_writes_lines_parquet_and_arrow(project):
    project.write("a.md", document("rain", "otters"))
    project.run(f"embed.model={MINILM}")
    project.write("a.md", document("otters", "glass"))
    project.run()
    expected = changes(project, 1, 2)
    lines = [json.loads(line) for line in project.cli("diff", 1, 2, "--chunks").out.splitlines()]
    assert [(r["change"], r["text"]) for r in lines] == [(r["change"], r["text"]) for r in expected]
    assert [len(row["embedding"] or ()) for row in lines] == [0, 384, 384]
    project.cli("diff", 1, 2, "--chunks", "--output", file := project.root / "feed.parquet")
    assert pq.read_table(file).to_pylist() == expected
    project.cli("diff", 0, 2, "--chunks", "--output", file := project.root / "feed.arrow")
    assert pa.ipc.open_file(file).read_all().drop_columns("change").to_pylist() == project.chunks()
    assert "no version 9" in project.cli("diff", 1, 9, "--chunks", "--output", file, code=2).err
    assert len(pa.ipc.open_file(file).read_all()) == 2
