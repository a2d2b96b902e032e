import os
import shutil
import subprocess
import sys

import pytest
from safetensors.numpy import load_file, save_file

from driver import EMBEDDING, MINILM, counts
from prose import article, paragraphs
from recorpus import steps
from recorpus.models.identity import identify, locate


def work(report):
    return {name: n for name, n in report["work"].items() if n and name != "bytes_written"}


@pytest.fixture
def built(project):
    project.settings = EMBEDDING
    for n in range(3):
        project.write(f"{n}.md", article(n))
    assert counts(project.run()) == {"new": 3}
    return project


def test_a_run_with_nothing_to_do_opens_no_file_and_writes_nothing(built):
    before = dict(built.store.location.walk())
    report = built.run()
    assert (report["outcome"], report["version"], work(report)) == ("unchanged", 1, {})
    assert dict(built.store.location.walk()) == before


def test_a_run_with_nothing_to_do_needs_no_heavy_library_no_model_and_no_network(built, tmp_path):
    script = """
import atexit, socket, subprocess, sys
heavy = set("ray pyspark pysail torch onnxruntime tokenizers huggingface_hub pandas".split())
atexit.register(lambda: print("imported:", sorted(heavy & set(sys.modules))))
socket.socket.connect = subprocess.Popen.__init__ = None
from recorpus.cli import main
main()
"""
    done = subprocess.run(
        [sys.executable, "-c", script, "run", "--store", built.uri],
        env=os.environ | {"HF_HOME": str(tmp_path / "no-models")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "up to date" in done.stdout
    assert "imported: []" in done.stdout


def test_an_edit_that_keeps_the_size_and_the_modification_time_is_noticed(built):
    file = built.source / "0.md"
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(b"Notes", b"Votes"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert counts(built.run()) == {"updated": 1, "unchanged": 2}


def test_an_edit_within_the_clock_tick_of_the_last_read_is_noticed(project, monkeypatch):
    """On a file system whose times have whole seconds, as FAT and some network mounts do."""
    from recorpus.sources import folder

    class Coarse:
        def __init__(self, status):
            self.st_mode, self.st_size, self.st_ino = status.st_mode, status.st_size, status.st_ino
            self.st_mtime_ns = self.st_ctime_ns = status.st_ctime_ns // 10**9 * 10**9

    real = os.fstat
    monkeypatch.setattr(folder.os, "fstat", lambda descriptor: Coarse(real(descriptor)))
    source = folder.FolderSource(str(project.source))
    project.write("a.md", "one")
    _, first = source.read("a.md")
    project.write("a.md", "two")
    assert folder._stamp(Coarse(os.stat(project.source / "a.md"))) != first


def test_edits_in_quick_succession_are_each_noticed(project):
    for n in range(4):
        project.write("a.md", f"edition {n}")
        assert project.run()["outcome"] == "published"
        assert project.chunks()[0]["text"] == f"edition {n}"


def test_a_touched_file_is_read_once_and_makes_no_version(built):
    (built.source / "1.md").touch()
    report = built.run()
    assert (report["outcome"], report["version"]) == ("unchanged", 1)
    assert (counts(report), work(report)) == ({"unchanged": 3}, {"files_read": 1})
    assert work(built.run()) == {}


def test_new_front_matter_is_published_without_embedding(built):
    built.write("0.md", "---\ntitle: A new title\nowner: harbour\n---\n" + article(0))
    report = built.run()
    assert work(report) == {"files_read": 1, "documents_parsed": 1}
    assert {(c["title"], c["metadata"]) for c in built.chunks() if c["path"] == "0.md"} == {
        ("A new title", '{"owner": "harbour", "title": "A new title"}')
    }
    built.assert_equals_rebuild()


@pytest.mark.parametrize("change", ["edit", "delete"])
def test_a_file_that_changes_between_listing_and_reading_converges(project, monkeypatch, change):
    project.write("keep.md", article(1))
    file = project.write("a.md", "first edition")
    project.run()
    project.write("a.md", "second edition")
    read = steps.Steps.read

    def late(*arguments):
        file.unlink() if change == "delete" else file.write_text("a third, longer edition")
        return read(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(steps.Steps, "read", late)
        report = project.run()
    assert report["errors"] == (change == "delete")
    assert project.chunks()[0]["text"].endswith(
        "longer edition" if change == "edit" else "first edition"
    )
    assert project.run()["work"]["files_read"] == (change == "edit")
    project.assert_equals_rebuild()


def test_one_edit_in_a_long_document_embeds_about_one_chunk(built):
    parts = paragraphs("long", 60)
    built.write("long.md", "\n\n".join(parts))
    assert built.run()["work"]["chunks_embedded"] > 30
    parts[30] = parts[30].replace(" ", " reportedly ", 1)
    built.write("long.md", "\n\n".join(parts))
    assert 1 <= built.run()["work"]["chunks_embedded"] <= 2
    built.assert_equals_rebuild()


def test_a_chunk_setting_reads_again_and_embeds_only_new_text(built):
    before = {chunk["text"] for chunk in built.chunks()}
    report = built.run("chunk.max_tokens=96")
    fresh = {chunk["text"] for chunk in built.chunks()} - before
    assert (report["work"]["documents_parsed"], report["work"]["chunks_embedded"]) == (
        3,
        len(fresh),
    )
    assert fresh
    built.assert_equals_rebuild()


def test_an_embedding_setting_embeds_again_and_reads_nothing(built):
    report = built.run("embed.precision=int8")
    assert counts(report) == {"updated": 3}
    assert set(work(report)) == {"chunks_embedded", "tokens_embedded"}
    assert report["work"]["tokens_embedded"] == sum(c["tokens"] for c in built.chunks())
    built.assert_equals_rebuild()
    assert work(built.run("embed.precision=fp32")) == {}


def test_turning_extraction_on_extracts_and_does_nothing_else(built):
    report = built.run("extract.model=dslim/distilbert-NER")
    assert work(report) == {"chunks_extracted": len(built.chunks())}
    assert work(built.run('graph.aliases.Portugal=["Lisbon"]')) == {}
    assert built.store.latest.number == 3
    built.assert_equals_rebuild()


def test_weights_swapped_under_the_same_name_embed_everything_again(project, tmp_path):
    folder = shutil.copytree(locate(identify(MINILM)), tmp_path / "model")
    project.settings = (*EMBEDDING, f"embed.model={folder}")
    project.write("a.md", article(0))
    first = project.run()
    weights = load_file(folder / "model.safetensors")
    weights["embeddings.LayerNorm.bias"] += 0.01
    save_file(weights, folder / "model.safetensors")
    second = project.run()
    assert second["work"]["chunks_embedded"] == first["work"]["chunks_embedded"] > 0
    assert second["digest"] != first["digest"]


def test_the_same_model_from_a_folder_changes_nothing(built, tmp_path):
    folder = shutil.copytree(locate(identify(MINILM)), tmp_path / "model")
    assert built.run(f"embed.model={folder}")["outcome"] == "unchanged"


def test_a_setting_that_cannot_affect_output_is_remembered_and_does_nothing(built):
    report = built.run("workers.cpus=1", "corpus.partitions=3", "guards.max_loss=0.5")
    assert (report["outcome"], report["version"], work(report)) == ("unchanged", 1, {})
    assert built.store.latest.recipe.settings.guards.max_loss == 0.5


def test_a_derived_setting_follows_a_new_model(project):
    project.settings = (f"embed.model={MINILM}", "extract.model=none")
    project.write("a.md", article(0))
    project.run()
    assert project.store.latest.recipe.max_tokens == 256
    project.run("embed.model=none")
    assert project.store.latest.recipe.max_tokens == 384


def test_a_forced_run_uses_no_stored_result_and_leaves_one_row_for_each_key(built):
    first = built.store.latest
    report = built.run(force=True)
    assert counts(report) == {"updated": 3}
    assert report["work"]["chunks_embedded"] == first.audit["work"]["chunks_embedded"]
    assert (report["version"], report["digest"]) == (2, first.digest)
    built.assert_equals_rebuild()


def test_losing_the_listing_cache_costs_only_reads(built):
    built.store.location.write("listing-cache.parquet", b"not parquet")
    report = built.run()
    assert (report["outcome"], work(report)) == ("unchanged", {"files_read": 3})


def test_a_dry_run_says_what_a_run_then_does_and_writes_nothing(built):
    built.write("0.md", article(10))
    built.write("new.md", article(11))
    built.write("skipped.bin", b"\0")
    (built.source / "1.md").rename(built.source / "moved.md")
    (built.source / "2.md").unlink()
    before = built.stored_bytes()
    dry = built.run(dry_run=True)
    assert built.stored_bytes() == before
    assert (dry["outcome"], work(dry)) == ("dry-run", {"files_read": 3})
    assert counts(dry) == {"new": 1, "updated": 1, "renamed": 1, "skipped": 1, "deleted": 1}
    said, did = (
        [(i["path"], i["status"], i["reason"]) for i in r["items"]] for r in (dry, built.run())
    )
    assert said == did


def test_a_first_dry_run_makes_no_store_and_fetches_no_model(project, tmp_path):
    project.write("a.md", "words")
    cache = tmp_path / "models"
    report = project.json("run", project.source, "--dry-run", env={"HF_HOME": str(cache)})
    assert counts(report) == {"new": 1}
    assert not os.path.exists(project.uri)
    assert not list(cache.rglob("*.safetensors"))
