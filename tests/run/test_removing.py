import json
import os
import shutil

import pytest

from driver import EMBEDDING, EVERYTHING, counts
from prose import article, paragraphs
from recorpus.errors import RecorpusError


def exported(project):
    from driver import decoded

    return b"".join(decoded(f.name, f.read_bytes()) for f in project.export().iterdir()).lower()


@pytest.fixture
def many(project):
    for n in range(40):
        project.write(f"{'ab'[n % 2]}/{n}.md", f"document number {n}")
    project.run()
    return project


@pytest.mark.parametrize("kept", [3, 0])
def test_nothing_is_left_of_text_that_a_document_loses(project, kept):
    parts = [*paragraphs(1, 11), "The quokka closes it."]
    project.write("other.md", article(2))
    project.write("a.md", "\n\n".join(parts))
    project.run()
    assert b"quokka" in exported(project)
    project.write("a.md", "\n\n".join(parts[:kept]))
    assert counts(project.run()) == {"updated": 1, "unchanged": 1}
    assert b"quokka" not in exported(project)
    project.assert_equals_rebuild()


def test_a_run_that_only_deletes_publishes(project):
    project.write("a.md", "The quokka smiles.")
    project.write("b.md", "The wombat digs.")
    project.run()
    (project.source / "a.md").unlink()
    report = project.run()
    assert (report["outcome"], counts(report)) == ("published", {"unchanged": 1, "deleted": 1})
    assert project.search("quokka") == []
    assert b"quokka" not in exported(project)
    assert counts(project.run()) == {"unchanged": 1}


def test_deleting_one_holder_of_shared_text_leaves_the_others_whole(project):
    project.settings = EMBEDDING
    project.write("a.md", article(1))
    project.write("twin.md", article(1))
    project.write("sharer.md", article(1) + "\n" + article(2))
    report, before = project.run(), project.chunks()
    assert (
        report["work"]["chunks_embedded"] == len({chunk["text"] for chunk in before}) < len(before)
    )
    (project.source / "a.md").unlink()
    project.run()
    assert project.chunks() == [chunk for chunk in before if chunk["path"] != "a.md"]


def test_reverting_and_restoring_cost_no_parsing_and_no_model_work(project):
    project.settings = EMBEDDING
    project.write("keep.md", article(0))
    project.write("a.md", article(1))
    digest = project.run()["digest"]
    for undo_me in (lambda: project.write("a.md", article(2)), (project.source / "a.md").unlink):
        undo_me()
        project.run()
        project.write("a.md", article(1))
        report = project.run()
        assert report["digest"] == digest
        assert report["work"]["documents_parsed"] == report["work"]["chunks_embedded"] == 0


def test_a_rename_is_free_and_a_copy_is_new(project):
    project.settings = EVERYTHING
    project.write("a.md", article(1))
    project.run()
    shutil.copy(project.source / "a.md", project.source / "c.md")
    (project.source / "a.md").rename(project.source / "b.md")
    report = project.run()
    assert [(i["path"], i["status"], i["previous_path"]) for i in report["items"]] == [
        ("b.md", "renamed", "a.md"),
        ("c.md", "new", None),
    ]
    work = report["work"]
    assert work["documents_parsed"] == work["chunks_embedded"] == work["chunks_extracted"] == 0


def test_an_entity_goes_with_the_last_document_that_names_it(project):
    project.settings = EVERYTHING
    project.write("a.md", "Marie Curie travelled from Warsaw to Paris.")
    project.write("b.md", "Siemens opened an office in Paris.")
    project.run()
    assert b"warsaw" in (project.export() / "graph.ttl").read_bytes().lower()
    (project.source / "a.md").unlink()
    project.run()
    assert b"warsaw" not in exported(project)
    assert b"paris" in (project.export() / "graph.graphml").read_bytes().lower()
    project.assert_equals_rebuild()


def test_nothing_under_a_folder_that_cannot_be_listed_counts_as_deleted(many, monkeypatch):
    many.write("a/0.md.metadata.json", '{"groups": ["board"]}')
    many.run()
    before, real = many.chunks(), os.open

    def refusing(path, *arguments, **options):
        if os.fsencode(path).endswith(b"/source/a/"):
            raise PermissionError(13, "Permission denied")
        return real(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refusing)
        report = many.run()
    assert (report["outcome"], counts(report)) == ("unchanged", {"unchanged": 20, "errors": 21})
    assert many.chunks() == before
    assert len(many.json("status")["unreadable"]) == 21
    assert counts(many.run()) == {"unchanged": 40}
    assert many.json("status")["unreadable"] == []


def test_a_missing_source_is_refused_whatever_the_flags(many):
    shutil.rmtree(many.source)
    with pytest.raises(RecorpusError, match=r"Cannot list the source .* No such file"):
        many.run(allow_mass_delete=True)


def test_an_empty_source_is_refused_however_small_the_store(project):
    file = project.write("a.md", "words")
    project.run()
    file.unlink()
    with pytest.raises(RecorpusError, match="--allow-mass-delete"):
        project.run()
    assert counts(project.run(allow_mass_delete=True)) == {"deleted": 1}
    assert json.loads((project.export() / "bm25-stats.json").read_text())["chunk_count"] == 0
    assert project.search("words") == []
    project.assert_equals_rebuild()


@pytest.mark.parametrize(
    "spoil",
    [os.unlink, lambda f: f.write_bytes(b""), lambda f: f.write_bytes(b"\x7fELF\2\1" + bytes(99))],
    ids=["vanish", "turn empty", "fail"],
)
def test_a_loss_past_the_guard_is_refused(many, spoil):
    files = sorted(many.source.rglob("*.md"))
    for file in files[:21]:
        spoil(file)
    with pytest.raises(RecorpusError, match=r"21 of the 40 documents.*--allow-mass-delete"):
        many.run()
    assert many.store.latest.number == 1
    assert many.run("guards.max_loss=0.6")["outcome"] == "published"


def test_twenty_lost_documents_are_always_allowed(many):
    shutil.rmtree(many.source / "a")
    assert counts(many.run()) == {"unchanged": 20, "deleted": 20}


def test_moving_every_file_is_no_loss(many):
    for name in "ab":
        (many.source / name).rename(many.source / f"{name}2")
    assert counts(many.run()) == {"renamed": 40}


def test_a_sub_folder_of_the_source_is_refused(many):
    with pytest.raises(RecorpusError, match="--relocate"):
        many.run(source=str(many.source / "a"))


def test_a_source_that_has_moved_is_followed_with_no_new_version(many):
    moved = many.source.rename(many.root / "elsewhere")
    report = many.run(source=str(moved), relocate=True)
    assert (report["outcome"], report["work"]["documents_parsed"]) == ("unchanged", 0)
    assert many.run()["work"]["files_read"] == 0
