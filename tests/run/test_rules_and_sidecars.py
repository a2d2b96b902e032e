import json

import pytest

from driver import EMBEDDING, counts
from prose import article


def test_include_exclude_and_nested_ignore_files(project):
    for path in [
        "a.md",
        "B.MD",
        "a.txt",
        "drafts/a.md",
        "x/secret.md",
        "x/keep.md",
        "x/y/secret.md",
        "old/a.md",
    ]:
        project.write(path, path)
    project.write(".recorpusignore", "# comment\r\nsecret.md\r\n/old/\r\n".encode("utf-16"))
    project.write("x/y/.recorpusignore", "!secret.md\n")
    project.run('sources.main.include=["*.md"]', 'sources.main.exclude=["drafts/"]')
    assert project.paths() == ["B.MD", "a.md", "x/keep.md", "x/y/secret.md"]


def test_hidden_folders_hidden_files_and_litter_stay_out_unless_asked_for(project):
    for path in ["a.md", ".git/a.md", ".github/a.md", ".secrets.json", "~$a.docx", "Thumbs.db"]:
        project.write(path, "{}")
    assert counts(project.run()) == {"new": 1, "skipped": 3}
    project.write(".recorpusignore", "!.github/\n")
    project.run()
    assert project.paths() == [".github/a.md", "a.md"]


@pytest.mark.parametrize("name", ["a.md.metadata.json", "a.metadata.json", "A.MD.Metadata.JSON"])
def test_a_sidecar_reaches_every_chunk_and_search_whatever_the_rules(project, name):
    project.write("a.md", "---\ngroups: [everyone]\nyear: 2026\n---\n" + article(1))
    project.write("b.md", article(1))
    project.write(name, '{"groups": ["board", "legal"], "owner": {"team": "ops"}}')
    report = project.run('sources.main.include=["*.md"]', 'sources.main.exclude=["*.json"]')
    assert counts(report) == {"new": 2}
    metadata = {
        json.dumps(json.loads(c["metadata"])) for c in project.chunks() if c["path"] == "a.md"
    }
    assert metadata == {'{"groups": ["board", "legal"], "owner": {"team": "ops"}, "year": 2026}'}

    def found(*where):
        return {hit["path"] for hit in project.search("notes", where=where)}

    assert found() == {"a.md", "b.md"}
    assert found("groups=legal", "owner.team=ops", "year=2026") == {"a.md"}
    assert found("groups=everyone") == found("groups=legal", "path=b*") == set()


def test_changing_a_sidecar_costs_no_model_work_and_does_not_open_its_document(project):
    project.settings = EMBEDDING
    project.write("a.md", article(1))
    project.run()
    for step in ('{"tags": ["x"]}', '{"tags": ["y"]}', None):
        sidecar = project.write("a.md.metadata.json", step or "")
        if step is None:
            sidecar.unlink()
        report = project.run()
        assert [(i["status"], i["reason"]) for i in report["items"]] == [
            ("updated", "metadata changed")
        ]
        assert (report["work"]["files_read"], report["work"]["chunks_embedded"]) == (bool(step), 0)
        assert project.run()["outcome"] == "unchanged"
        project.assert_equals_rebuild()


@pytest.mark.parametrize("broken", ['{"groups": [', "[]", "", "link"])
def test_a_broken_sidecar_keeps_its_document_out(project, broken):
    project.write("a.md", "restricted words")
    project.write("b.md", "open words")
    project.run()
    sidecar = project.source / "a.md.metadata.json"
    sidecar.symlink_to("b.md") if broken == "link" else sidecar.write_text(broken)
    for _ in range(2):
        (item,) = project.run()["items"]
        assert (item["path"], item["status"]) == ("a.md", "error")
        assert "metadata file" in item["error"]
    assert project.paths() == ["b.md"]
    project.assert_equals_rebuild()
    sidecar.unlink()
    project.write(sidecar.name, "{}")
    assert counts(project.run()) == {"updated": 1, "unchanged": 1}
    assert project.paths() == ["a.md", "b.md"]


def test_a_sidecar_without_a_document_is_skipped(project):
    project.write("a.md", "words")
    project.write("gone.md.metadata.json", '{"tags": []}')
    assert counts(project.run()) == {"new": 1, "skipped": 1}
