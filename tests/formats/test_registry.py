import subprocess
import sys
from dataclasses import replace

import pytest

from recorpus.errors import UsageError
from recorpus.formats import FORMATS, format_of, is_litter, parser_fingerprint, registry


def fingerprints(ocr=False):
    return {format: parser_fingerprint(format, ocr) for format in FORMATS}


def changed(before, after):
    return {format for format in before if before[format] != after[format]}


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("a.PDF", "pdf"),
        ("a.b.Md", "markdown"),
        ("scan.tiff", "image"),
        ("main.rs", "text"),
        ("pdf", None),
        ("a.", None),
        ("a.exe", None),
        ("a.metadata", None),
    ],
)
def test_the_suffix_names_the_format_in_any_case(name, format):
    assert format_of(name) == format


def test_no_two_formats_claim_one_suffix():
    suffixes = [suffix for spec in FORMATS.values() for suffix in spec.suffixes.split()]
    assert len(suffixes) == len(set(suffixes))


def test_lock_files_and_system_files_are_litter():
    litter = ["~$a.docx", ".~lock.a.ods#", ".DS_Store", "Thumbs.db", "._a.pdf", ".a.md.swp", "#a#"]
    documents = ["a.docx", "$5.md", "#1.txt", ".notes.md", "~draft.txt"]
    assert [name for name in litter + documents if is_litter(name)] == litter


@pytest.mark.parametrize(
    ("format", "affected"),
    [("docx", {"docx", "eml"}), ("eml", {"eml"}), ("metadata", {"metadata"})],
)
def test_new_rules_reach_that_format_and_the_mail_it_may_be_attached_to(
    monkeypatch, format, affected
):
    before = fingerprints()
    monkeypatch.setitem(FORMATS, format, replace(FORMATS[format], rules=FORMATS[format].rules + 1))
    assert changed(before, fingerprints()) == affected


def test_a_new_library_reaches_only_the_formats_that_use_it(monkeypatch):
    before, installed = fingerprints(), registry._version
    monkeypatch.setattr(
        registry, "_version", lambda name: "99" if name == "xlrd" else installed(name)
    )
    assert changed(before, fingerprints()) == {"xls", "eml"}


def test_ocr_reaches_only_the_formats_that_hold_pictures():
    assert changed(fingerprints(), fingerprints(ocr=True)) == {"image", "pdf", "eml"}


def test_ocr_without_its_engine_says_what_to_install(monkeypatch):
    monkeypatch.setattr(registry, "OCR_LIBRARIES", ("an-engine-that-is-absent",))
    with pytest.raises(UsageError, match=r"recorpus\[ocr\]"):
        parser_fingerprint("pdf", True)


def test_fingerprints_import_no_parser_library():
    script = (
        "import sys, recorpus.formats as f; [f.parser_fingerprint(n, True) for n in f.FORMATS];"
        "print({'chardet', 'lxml', 'pypdfium2', 'rapidocr', 'xlrd', 'yaml'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
