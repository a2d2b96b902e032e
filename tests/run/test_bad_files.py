import json
import shutil
import unicodedata

import pytest

from driver import SHARED, counts, patched
from prose import article

MISBEHAVING = """
import ctypes, os, time
import recorpus.formats.markdown as markdown
read = markdown.read
def misbehave(data):
    while data == b"spin":
        pass
    if data == b"sleep":
        time.sleep(600)
    if data == b"crash":
        ctypes.string_at(0)
    if data == b"eat":
        bytearray(2**30)
    if data == b"kill the worker":
        os.kill(os.getppid(), 9)
    return read(data)
markdown.read = misbehave
"""


def test_a_parser_that_hangs_crashes_or_eats_memory_costs_only_that_file(project):
    for n, name in enumerate(["spin", "crash", "eat", "sleep", "kill the worker"]):
        project.write(f"{n} {name}.md", name)
        project.write(f"{n} fine.md", article(n))
    env = patched(project.root, MISBEHAVING)
    limits = ["--set=formats.cpu_seconds=1", "--set=formats.memory_mb=512"]
    report = project.json("run", *project.first_arguments(), *limits, env=env, code=3)
    assert counts(report) == {"new": 5, "errors": 5}
    failed = [item for item in report["items"] if item["error"]]
    causes = ["formats.cpu_seconds", "crashes", "formats.memory_mb", "no answer", "worker died"]
    assert [cause in item["error"] for cause, item in zip(causes, failed, strict=True)] == [
        True
    ] * 5
    assert [item["reason"] for item in failed] == ["bad content"] * 3 + ["unreadable just now"] * 2
    report = project.json("run")
    assert (counts(report), report["work"]["files_read"]) == (
        {"new": 2, "unchanged": 5, "errors": 3},
        2,
    )


def test_a_bad_file_is_reported_by_every_run_and_read_by_one(project):
    project.write("a.md", article(1))
    project.write("b.pdf", "%PDF-1.7 cut short")
    project.run()
    for setting in ("guards.max_loss=0.5", "chunk.max_tokens=100"):
        report = project.run(setting)
        assert (report["errors"], report["work"]["files_read"]) == (1, setting.startswith("chunk"))
    project.assert_equals_rebuild()


def test_a_file_that_turns_bad_loses_its_chunks_as_in_a_rebuild(project):
    project.write("a.md", "quokka")
    project.write("b.md", "wombat")
    project.run()
    project.write("a.md", b"\x7fELF\2\1" + bytes(200))
    assert counts(project.run()) == {"unchanged": 1, "errors": 1}
    assert project.search("quokka") == []
    project.assert_equals_rebuild()


def test_an_oversized_file_is_refused_unread(project):
    project.write("a.md", "small")
    project.write("b.md", "grows")
    project.run("formats.max_file_mb=1")
    project.write("b.md", "word " * 2**18)
    report = project.run()
    assert "formats.max_file_mb (1 MB)" in report["items"][0]["error"]
    assert (report["work"]["files_read"], project.paths()) == (0, ["a.md"])
    project.assert_equals_rebuild()


def test_the_same_words_however_they_are_saved_are_the_same_chunks(project):
    text = "# Café rules\n\nThe naïve façade “matters”, said Zoë.\n\nDéjà vu costs €5 à la carte.\n"
    project.write("clean.md", text)
    project.write("windows.md", text.replace("\n", "\r\n").encode("cp1252"))
    project.write("wide.md", text.encode("utf-16"))
    project.write("mac.md", unicodedata.normalize("NFD", text).replace("\n", "\r"))
    project.run()
    assert [(c["title"], c["text"]) for c in project.chunks()] == [("Café rules", text.strip())] * 4


def test_the_public_sample_files_meet_their_labels_in_the_published_chunks(project):
    samples = SHARED / "data" / "formats"
    if not samples.exists():
        pytest.skip(f"the sample files are not in {samples}")
    labels = [json.loads(line) for line in (samples / "expected.jsonl").read_text().splitlines()]
    for label in labels:
        shutil.copyfile(samples / label["file"], project.source / label["file"])
    items = {item["path"]: item for item in project.run("chunk.max_tokens=384")["items"]}
    chunks = project.chunks()
    for label in labels:
        item = items[label["file"]]
        assert ("error" if item["error"] else "ok" if item["chunks"] else "empty") == label[
            "outcome"
        ], item
        text = " ".join(" ".join(c["text"] for c in chunks if c["path"] == label["file"]).split())
        assert [part for part in label["must_contain"] if " ".join(part.split()) not in text] == []
        assert [part for part in label["must_not_contain"] if " ".join(part.split()) in text] == []
