"""What holds for every format."""

import json
import os
import random
import subprocess
import sys
import unicodedata
from dataclasses import asdict
from pathlib import Path

import pytest

from formats.builders import (
    docx,
    ods,
    ods_cell,
    ods_row,
    package,
    paragraph,
    pdf,
    root,
    text_of,
    xlsx,
)
from formats.samples import SAMPLES
from recorpus.errors import BadContent
from recorpus.formats import limits, parse
from recorpus.formats import text as text_parser
from recorpus.formats.signatures import OLE

WORDS = "Le café était très chaud, à 3 € près.\nIt’s “done”\n"
TEXTS = {
    "text": WORDS,
    "markdown": f"---\ntitle: Été\n---\n# Café\n{WORDS}",
    "rst": f"Café\n====\n{WORDS}",
    "csv": f'plat,note\ncrème,"{WORDS}"\n',
    "tsv": f"plat\t{WORDS}",
    "html": f"<h1>Café</h1><pre>{WORDS}</pre>",
    "xml": f"<a>{WORDS}</a>",
    "json": json.dumps({"a": WORDS}, indent=1, ensure_ascii=False),
    "metadata": json.dumps({"é": WORDS}, indent=1, ensure_ascii=False),
    "eml": f"Subject: Le café était très chaud\n\n{WORDS}",
}
BINARY = ["docx", "ods", "pdf", "pptx", "xls", "xlsx"]


@pytest.mark.parametrize("format", TEXTS)
def test_the_same_words_read_the_same_however_they_were_saved(format):
    text = TEXTS[format]
    encodings = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    forms = [text.encode(encoding) for encoding in encodings]
    forms += [text.replace("\n", end).encode() for end in ("\r\n", "\r")]
    forms += [unicodedata.normalize("NFD", text).encode()]
    expected = parse(format, text.encode())
    assert "très" in str(expected)
    assert [parse(format, data) for data in forms] == [expected] * len(forms)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("café", "cp1252"),
        ("£5 each", "cp1252"),
        ("Müller;Köln;12\n", "cp1252"),
        ("名前,年齢\n髙橋淳,35\n", "cp932"),
        ("Привет, как дела у тебя", "cp1251"),
        ("你好，这是一个测试文件", "gbk"),
        ("plain words. " * 30_000 + "café", "utf-8"),
        ("\x1b[31mfailed\x1b[0m é\n" * 9, "utf-8"),
    ],
    ids=lambda value: value[:12],
)
def test_an_undeclared_encoding_is_recognised(text, encoding):
    assert text_of("text", text.encode(encoding)) == text


def test_text_from_a_binary_format_is_normal_too():
    document = parse("docx", docx(paragraph("Cafe\u0301\ufeff", "Heading1"), title="e\u0301"))
    assert document.sections[0].text == "Café\n\n"
    assert (document.sections[0].headings, document.title) == (("Café",), "é")


def test_locale_time_zone_and_hash_seed_do_not_show():
    script = (
        "from formats.samples import SAMPLES; from recorpus.formats import parse;"
        "print(ascii([parse(format, data) for format, data in SAMPLES.items()]))"
    )
    settings = {"TZ": "Asia/Tokyo", "LC_ALL": "C", "PYTHONHASHSEED": "7"}
    environment = os.environ | settings | {"PYTHONPATH": str(Path(__file__).parents[1])}
    elsewhere = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert elsewhere.strip() == ascii([parse(format, data) for format, data in SAMPLES.items()])


@pytest.mark.parametrize("format", sorted(set(TEXTS) - {"metadata"}))
def test_a_blank_file_has_no_sections(format):
    assert parse(format, b"").sections == parse(format, b" \r\n").sections == ()


@pytest.mark.parametrize("format", BINARY)
def test_a_cut_short_file_says_so(format):
    for length in 0, len(SAMPLES[format]) // 2:
        with pytest.raises(BadContent, match="cut short"):
            parse(format, SAMPLES[format][:length])


@pytest.mark.parametrize(
    ("format", "actual", "named"),
    [
        ("docx", "pdf", "a PDF"),
        ("docx", "xlsx", "xlsx"),
        ("docx", "ods", "zip archive"),
        ("ods", "docx", "zip archive"),
        ("xls", "html", "HTML"),
        ("xlsx", "xls", "Office 97-2003"),
        ("pdf", "text", "plain text"),
        ("text", "pdf", "a PDF"),
        ("csv", "xlsx", "zip archive"),
        ("markdown", "image", "an image"),
        ("eml", "pdf", "a PDF"),
    ],
)
def test_a_mislabelled_file_says_what_it_is(format, actual, named):
    with pytest.raises(BadContent, match=f"mislabelled: .* but .*{named}"):
        parse(format, SAMPLES[actual])


@pytest.mark.parametrize(
    ("format", "data"),
    [
        ("docx", OLE + bytes(504) + "EncryptedPackage".encode("utf-16-le")),
        ("pdf", pdf([(50, 50, "Secret")], encrypt="password")),
        ("ods", ods({}, **{"META-INF/manifest.xml": "<manifest:encryption-data/>"})),
        ("eml", b"Content-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nAAAA"),
    ],
    ids=["docx", "pdf", "ods", "eml"],
)
def test_an_encrypted_file_says_so(format, data):
    with pytest.raises(BadContent, match="encrypted"):
        parse(format, data)


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1 << 20)
    with pytest.raises(BadContent, match="unpacks to more than 1 MiB"):
        parse("docx", docx("<w:p/>" * 200_000))


@pytest.mark.parametrize(
    ("format", "data"),
    [
        ("ods", ods({"S": ods_row(ods_cell("x"), 10**12)})),
        ("ods", ods({"S": ods_row(ods_cell("x", 'table:number-columns-repeated="99999999"'))})),
        (
            "xml",
            b'<!DOCTYPE a [<!ENTITY e0 "xxxxxxxx">'
            + b"".join(b'<!ENTITY e%d "%s">' % (n + 1, b"&e%d;" % n * 10) for n in range(9))
            + b']><a b="&e9;"/>',
        ),
        (
            "markdown",
            b"---\na0: &a0 [x]\n"
            + b"".join(b"a%d: &a%d [%s]\n" % (n + 1, n + 1, b"*a%d," % n * 10) for n in range(9))
            + b"---\n",
        ),
    ],
    ids=["rows", "columns", "entities", "aliases"],
)
def test_a_few_bytes_cannot_stand_for_billions(format, data):
    with pytest.raises(BadContent, match="too large"):
        parse(format, data)


@pytest.mark.parametrize(
    ("format", "data"),
    [
        ("docx", docx("<w:sdt>" * 300 + "</w:sdt>" * 300)),
        ("xml", b"<a>" * 300 + b"</a>" * 300),
        ("html", b"<div>" * 20_000),
        ("metadata", b'{"a":' * 50 + b"1" + b"}" * 50),
        ("metadata", b"[" * 100_000),
        ("markdown", b"---\na: " + b"[" * 100 + b"]" * 100 + b"\n---\n"),
        ("eml", b"Content-Type: message/rfc822\n\n" * 2_000),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_endless_nesting_is_refused(format, data):
    with pytest.raises(BadContent, match="nested too deeply"):
        parse(format, data)


def test_nesting_just_inside_the_limit_is_read():
    body = "<w:tbl><w:tr><w:tc>" * 80 + paragraph("core") + "</w:tc></w:tr></w:tbl>" * 80
    assert text_of("docx", docx(body)) == "core\n\n"
    assert text_of("xml", "<a>" * 250 + "core" + "</a>" * 250) == "a: core\n\n"


def test_entities_are_never_resolved(tmp_path):
    (tmp_path / "other").write_text("another file")
    doctype = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "other").as_uri()}">]>'
    assert text_of("xml", doctype + "<a>one &e; two</a>") == "a: one &e; two\n\n"
    body = root("w:document", "<w:body><w:p><w:r><w:t>&e;</w:t></w:r></w:p></w:body>")
    with pytest.raises(BadContent, match="never resolved"):
        parse("docx", package("document.xml", doctype + body))


@pytest.mark.parametrize("format", SAMPLES)
def test_damage_gives_a_document_or_bad_content_and_nothing_else(format):
    chance, outcomes = random.Random(format), []
    for _ in range(40):
        data = bytearray(SAMPLES[format])
        for _ in range(3):
            data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            outcomes.append(
                json.dumps(asdict(parse(format, bytes(data))), ensure_ascii=False, allow_nan=False)
            )
        except BadContent as error:
            outcomes.append(str(error))
    assert all(b"\\u0000" not in outcome.encode() for outcome in outcomes)


def test_an_error_quotes_nothing_from_the_file():
    with pytest.raises(BadContent) as raised:
        parse("xlsx", xlsx('<row><c t="s"><v>secret</v></c></row>'))
    assert str(raised.value) == "corrupt xlsx file (ValueError)"


def test_running_out_of_memory_is_not_blamed_on_the_bytes(monkeypatch):
    def read(_):
        raise MemoryError

    monkeypatch.setattr(text_parser, "read", read)
    with pytest.raises(MemoryError):
        parse("text", b"a")
