import pytest

from driver import EVERYTHING, Project, counts, sums
from prose import article
from recorpus.errors import RecorpusError, UsageError
from recorpus.history.explain import explain
from recorpus.upkeep.gc import gc


@pytest.fixture
def told(project):
    project.settings = EVERYTHING
    project.write("curie.md", "Marie Curie travelled from Warsaw to Paris.")
    project.write("notes.md", article(1))
    project.write("old.md", "Siemens opened an office in Paris.")
    project.run()
    project.first = sums(project.export())
    project.write("curie.md", "Marie Curie travelled from Warsaw to Stockholm.")
    (project.source / "notes.md").rename(project.source / "moved.md")
    (project.source / "old.md").unlink()
    project.run("guards.max_loss=0.5")
    return project


def test_history_and_diff_tell_what_each_version_did(told):
    versions = told.json("history")["versions"]
    assert [(v["version"], v["command"], counts(v)) for v in versions] == [
        (1, "run", {"new": 3}),
        (2, "run", {"updated": 1, "renamed": 1, "deleted": 1}),
    ]
    found = told.json("diff", 1, 2)
    assert [(d["path"], d["status"]) for d in found["documents"]] == [
        ("curie.md", "updated"),
        ("moved.md", "renamed"),
        ("old.md", "deleted"),
    ]
    ids = [{chunk["chunk_id"] for chunk in told.chunks(n)} for n in (1, 2)]
    assert {c["chunk_id"] for c in found["chunks"]["added"]} == ids[1] - ids[0]
    assert {c["chunk_id"] for c in found["chunks"]["removed"]} == ids[0] - ids[1]
    assert (found["entities"]["added"], "Paris" in found["entities"]["removed"]) == (
        ["Stockholm"],
        True,
    )
    assert found["settings"] == {"guards.max_loss": [0.25, 0.5]}
    assert told.json("history", 2)["changes"] == found
    assert "renamed   moved.md (was notes.md)" in told.cli("history", 2).out


def test_a_retained_version_is_exported_and_searched_as_it_was(told):
    assert sums(told.export(1)) == told.first
    assert [
        hit["path"]
        for hit in told.json("search", "office", "--version", 1, "--mode", "bm25")["hits"]
    ] == ["old.md"]
    assert (
        "It keeps versions 1 to 2"
        in told.cli("export", told.root / "x", "--version", 9, code=2).err
    )


def test_explain_gives_chunks_history_and_what_the_next_run_would_do(told):
    found = told.json("explain", "moved.md")
    assert [c["text"] for c in found["chunks"]] == [
        c["text"] for c in told.chunks() if c["path"] == "moved.md"
    ]
    assert [(e["version"], e["path"]) for e in found["history"]] == [
        (1, "notes.md"),
        (2, "moved.md"),
    ]
    assert {"parser/markdown", "chunker", "vectors"} <= set(found["fingerprints"])
    assert found["next_run"]["status"] == "unchanged"
    file = told.write("moved.md", "other words")
    assert "Next run: updated (content changed)." in told.cli("explain", file).out
    assert explain(told.store, "old.md")["next_run"] is None
    with pytest.raises(UsageError, match=r"Did you mean curie\.md"):
        explain(told.store, "curry.md")


def test_a_rollback_restores_content_and_recipe_and_holds_the_store(told):
    told.run("embed.model=none")
    gc(told.store)
    version = told.json("rollback", 1)
    assert (version["version"], version["digest"]) == (4, told.store.versions()[0].digest)
    assert version["work"]["chunks_embedded"] == version["work"]["chunks_extracted"] == 0
    assert sums(told.export()) == told.first
    told.retract("old.md")
    with pytest.raises(RecorpusError, match="--release"):
        told.run()
    report = told.run(release=True)
    assert (report["work"]["files_read"], report["digest"]) == (0, told.store.versions()[1].digest)
    assert told.run()["outcome"] == "unchanged"


def test_a_release_ends_the_hold_even_if_nothing_else_changed(project):
    project.write("a.md", "words")
    project.run()
    project.rollback(1)
    project.run(release=True)
    assert project.run()["outcome"] == "unchanged"


def test_a_retraction_publishes_at_once_and_applies_to_old_versions_and_rollbacks(told, machines):
    version = told.json("retract", "curie.md")
    assert version["work"]["chunks_embedded"] == version["work"]["chunks_extracted"] == 0
    assert told.paths() == ["moved.md"]
    without = Project(told.root / "without", machines, EVERYTHING)
    without.write("notes.md", article(1))
    without.write("old.md", "Siemens opened an office in Paris.")
    without.run()
    assert sums(told.export(1)) == sums(without.export())
    assert told.search("Warsaw", version=1) == []
    assert "Warsaw" not in told.cli("diff", 1, 2).out
    told.rollback(1)
    assert sums(told.export()) == sums(without.export())


def test_a_retraction_sticks_to_the_path_and_to_its_content_until_it_is_restored(project):
    project.write("a.md", "first edition")
    project.write("b.md", "other words")
    project.write("empty.md", "")
    project.run()
    project.retract("a.md")
    assert (project.run()["outcome"], counts(project.run())) == (
        "unchanged",
        {"unchanged": 2, "skipped": 1},
    )
    for text in ("", "second edition"):
        project.write("a.md", text)
        assert project.run()["work"]["documents_parsed"] == 0
    (project.source / "a.md").rename(project.source / "c.md")
    project.write("d.md", "first edition")
    report = project.run()
    assert [(i["path"], i["reason"]) for i in report["items"]] == [
        ("c.md", "retracted"),
        ("d.md", "retracted"),
    ]
    assert project.paths() == ["b.md", "empty.md"]
    assert counts(project.json("restore", "a.md")) == {"new": 2, "unchanged": 2}
    assert project.paths(1) == ["a.md", "b.md", "empty.md"]
    project.assert_equals_rebuild()


def test_a_path_names_a_document_or_a_folder_and_never_guesses(project):
    for path in ("x/a.md", "x/hr/b.md", "x/hr/c.md", "x/hrm.md", "y/a.md"):
        project.write(path, path)
    sources = [f"sources.{name}.uri={project.source / name}" for name in "xy"]
    project.run(*sources, source=None)
    for wrong, message in (
        ("a.md", "several sources"),
        ("z.md", "not a document"),
        ("", "not a document"),
        ("/", "not a document"),
    ):
        with pytest.raises(UsageError, match=message):
            project.retract(wrong)
    assert project.retract("y:a.md", "hr/")[1] == ["x/hr/b.md", "x/hr/c.md", "y/a.md"]
    assert project.run()["outcome"] == "unchanged"
    with pytest.raises(UsageError, match="not retracted"):
        project.restore("hrm.md")
