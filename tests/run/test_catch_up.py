"""A release that reads a format differently, played by a patch that every process loads."""

import io
import signal
import time

import docx
import pytest

from driver import EMBEDDING, Project, counts, patched, sums
from prose import article, paragraphs

RELEASE = """
import importlib, time
from dataclasses import replace
from recorpus.formats import FORMATS

def revise(module, read):
    def revised(data):
        time.sleep({pause})
        found = read(data)
        return replace(found, sections=tuple(
            replace(s, text=s.text.replace("colour", "color")) for s in found.sections
        ))
    module.read = revised

for name in {formats}:
    FORMATS[name] = replace(FORMATS[name], rules=FORMATS[name].rules + 1)
    module = importlib.import_module("recorpus.formats." + FORMATS[name].module)
    revise(module, module.read)
"""
LOCKED = """
import os
real_open = os.open
def locked(path, *arguments, **options):
    if os.fsencode(path).endswith(b"colour.docx"):
        raise PermissionError(13, "Permission denied")
    return real_open(path, *arguments, **options)
os.open = locked
"""


def word(*texts):
    document, file = docx.Document(), io.BytesIO()
    for text in texts:
        document.add_paragraph(text)
    document.save(file)
    return file.getvalue()


@pytest.fixture
def office(project):
    project.settings = EMBEDDING
    project.write("colour.docx", word(*paragraphs(1, 4), "The colour is blue."))
    project.write("plain.docx", word(*paragraphs(2, 4)))
    project.write("page.html", "<h1>Paint</h1><p>Its colour fades in the sun.</p>")
    project.write("notes.md", article(3) + "\ncolour")
    project.run()
    return project


def release(project, *formats, pause=0, extra=""):
    return patched(project.root, RELEASE.format(formats=formats, pause=pause) + extra)


def assert_equals_rebuild(project, env):
    other = Project(project.root / "other", project.machines)
    other.cli("run", *project.first_arguments(), env=env)
    assert sums(other.export()) == sums(project.export())


def test_one_format_is_read_again_once_and_only_changed_text_is_embedded(office):
    env = release(office, "docx")
    report = office.json("run", env=env)
    assert report["notices"] == ["The docx parser changed, so its files (2) are read again."]
    assert [(i["path"], i["reason"]) for i in report["items"]] == [
        ("colour.docx", "its parser changed")
    ]
    assert (report["work"]["files_read"], report["work"]["chunks_embedded"]) == (2, 1)
    again = office.json("run", env=env)
    assert (again["outcome"], again["notices"], again["work"]["files_read"]) == ("unchanged", [], 0)
    assert_equals_rebuild(office, env)


def test_two_formats_catch_up_in_one_run(office):
    report = office.json("run", env=(env := release(office, "docx", "html")))
    assert (len(report["notices"]), report["work"]["files_read"]) == (2, 3)
    assert counts(report) == {"updated": 2, "unchanged": 2}
    assert_equals_rebuild(office, env)


def test_a_cancelled_catch_up_records_nothing(office):
    process = office.start("run", env=release(office, "docx", pause=60))
    assert "parser changed" in process.stderr.readline()
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert (process.returncode, office.store.latest.number) == (130, 1)
    report = office.json("run", env=release(office, "docx"))
    assert (len(report["notices"]), counts(report)) == (1, {"updated": 1, "unchanged": 3})


def test_a_locked_file_keeps_its_content_and_is_tried_until_it_is_read(office):
    locked = release(office, "docx", extra=LOCKED)
    for files_read in (1, 0):
        report = office.json("run", env=locked, code=3)
        assert (report["errors"], report["work"]["files_read"]) == (1, files_read)
        assert "Permission denied" in report["items"][0]["error"]
        assert office.search("colour", where=["format=docx"])
    report = office.json("run", env=(env := release(office, "docx")))
    assert (counts(report), report["work"]["files_read"]) == ({"updated": 1, "unchanged": 3}, 1)
    assert_equals_rebuild(office, env)
