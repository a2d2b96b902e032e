from unittest.mock import Mock

import pytest
from fsspec.asyn import sync

from driver import EVERYTHING, counts, decoded, sums
from prose import article
from recorpus import s3
from recorpus.errors import RecorpusError
from recorpus.store.folder import Folder
from recorpus.upkeep import erasure
from recorpus.upkeep.purge import preview

SHARED = "## Terms\n\nThis paragraph is in every contract that the firm has ever signed."
WORDS = [
    "quokkaland",
    "wombatshire",
    "numbatville",
    "bilbyton",
    "dingoburg",
    "echidnapolis",
    "firstname",
]


def contract(place):
    town = place.title()
    return f"# Dingoburg deal\n\nThe mayor of {town} met Siemens in {town} today.\n\n{SHARED}\n"


def every_byte(project):
    """With every version of every object, if the store is in a bucket."""
    if not project.uri.startswith("s3://"):
        return project.stored_bytes().lower()
    bucket, parts = s3.split(project.uri)[0], []
    for page in s3.pages(bucket, "", "list_object_versions"):
        for found in page.get("Versions", ()):
            which = {key: found[key] for key in ("Key", "VersionId")}
            reply = s3.client().call_s3("get_object", Bucket=bucket, **which)
            data = sync(s3.client().loop, reply["Body"].read)
            parts.append(decoded(found["Key"], data))
    return b"\n".join(parts).lower()


def left(project):
    data = every_byte(project)
    return [word for word in WORDS if word.encode() in data]


@pytest.fixture
def lived(anywhere):
    """A document with three editions and two names, a sidecar, and the litter of a killed run."""
    project = anywhere
    project.settings = EVERYTHING
    if project.uri.startswith("s3://"):
        status = {"Status": "Enabled"}
        s3.client().call_s3(
            "put_bucket_versioning", Bucket=s3.split(project.uri)[0], VersioningConfiguration=status
        )
    project.write("keep.md", article(1) + "\n" + SHARED)
    project.run()
    project.write("firstname.md", contract(WORDS[0]))
    project.run()
    project.write("firstname.md", contract(WORDS[1]))
    project.run()
    (project.source / "firstname.md").rename(project.source / "deal.md")
    project.write("deal.md.metadata.json", '{"client": "Echidnapolis"}')
    project.run("chunk.max_tokens=48")
    project.write("deal.md", contract(WORDS[2]))
    project.run()
    for name in (
        "texts/uncommitted.parquet",
        "scratch/dead/0.parquet",
        "vocabulary/x/part.parquet",
    ):
        project.store.location.write(name, b"Bilbyton")
    return project


def test_a_purge_leaves_no_word_of_any_edition_and_harms_nothing_else(lived):
    assert left(lived) == WORDS
    untouched, before = sums(lived.export(1)), every_byte(lived)
    shown = lived.json("purge", "deal.md")
    assert every_byte(lived) == before
    assert (shown["other_names"], shown["versions"], len(shown["editions"])) == (
        ["main/firstname.md"],
        [2, 3, 4, 5],
        3,
    )
    assert (shown["chunks_erased"], shown["shared"]) == (
        3,
        [{"document": "main/keep.md", "chunks": 1}],
    )

    receipt = lived.purge("deal.md")
    assert (receipt["purged"], receipt["version"], left(lived)) == (True, 6, [])
    work = lived.store.latest.audit["work"]
    assert work["chunks_embedded"] == work["chunks_extracted"] == 0
    assert sums(lived.export(1)) == sums(lived.export(3)) == untouched
    assert lived.search("contract")[0]["path"] == "keep.md"

    for suffix in ("", ".metadata.json"):
        (lived.source / f"deal.md{suffix}").rename(lived.source / f"again.md{suffix}")
    assert counts(lived.run()) == {"unchanged": 1, "skipped": 1}
    lived.assert_equals_rebuild()
    lived.rollback(4)
    assert (lived.paths(), left(lived)) == (["keep.md"], [])


@pytest.mark.parametrize("finish", ["purge", "run"])
def test_a_purge_that_is_stopped_is_finished_by_the_next_command(project, monkeypatch, finish):
    project.write("keep.md", article(1))
    project.write("deal.md", contract(WORDS[0]))
    project.run()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(erasure, "collect", Mock(side_effect=KeyboardInterrupt))
        project.purge("deal.md")
    assert (project.paths(1), WORDS[0] in left(project)) == (["keep.md"], True)
    project.cli(*(["purge", "deal.md", "--yes"] if finish == "purge" else ["run"]))
    assert left(project) == []


def test_a_purge_that_fails_to_delete_says_so(project, monkeypatch):
    project.write("keep.md", article(1))
    project.write("deal.md", contract(WORDS[0]))
    project.run()
    monkeypatch.setattr(Folder, "delete", lambda self, names: None)
    with pytest.raises(RecorpusError, match="not complete"):
        project.purge("deal.md")


def test_the_source_file_goes_only_when_asked(project):
    for name in ("a.md", "b.md", "b.md.metadata.json", "c.md"):
        project.write(name, f'{{"{name}": 1}}')
    project.run()
    project.purge("a.md")
    project.purge("b.md", delete_source=True)
    assert sorted(file.name for file in project.source.iterdir()) == ["a.md", "c.md"]


def test_a_document_that_took_over_a_former_name_is_not_purged(project):
    project.write("a.md", "the secret")
    project.run()
    (project.source / "a.md").rename(project.source / "b.md")
    project.run()
    project.write("a.md", "an innocent newcomer")
    project.run()
    assert len(preview(project.store, ["b.md"])["editions"]) == 1
    project.purge("b.md")
    assert (project.paths(), project.paths(1)) == (["a.md"], [])
