"""Plain text, JSON, XML, reStructuredText and sidecars."""

import json

import pytest

from formats.builders import text_of
from recorpus.errors import BadContent
from recorpus.formats import parse


def test_source_code_is_kept_as_written():
    code = "\n# not a heading\nif a:\n\tb()  \n\n\n"
    document = parse("text", code.encode())
    assert [(section.text, section.headings) for section in document.sections] == [(code, ())]


def test_json_reads_the_same_with_or_without_escapes():
    value = {"name": "café 😀", "path": "c:\\u00e9", "line": "a\nb\x01"}
    assert text_of("json", json.dumps(value)) == json.dumps(value, ensure_ascii=False)


def test_half_a_surrogate_pair_is_dropped():
    assert text_of("json", r'"a\ud83db"') == '"ab"'


def test_xml_gives_a_line_for_each_value_with_its_name():
    xml = """<shop xmlns="urn:a" city="Oslo"><title>Stock</title><!-- c -->
        <item id="1"><name>Tea &amp; cake</name><note>Very <b>go</b>od</note><empty/></item>
        </shop>"""
    assert text_of("xml", xml) == (
        'shop city="Oslo"\n\ntitle: Stock\n\nitem id="1"\nname: Tea & cake\nnote: Very good\n\n'
    )
    assert parse("xml", xml.encode()).title == "Stock"


def test_cut_short_xml_names_the_line():
    with pytest.raises(BadContent, match="bad XML at line 2"):
        parse("xml", b"<a>\n<b>text")


def test_rst_levels_follow_the_order_in_which_styles_appear():
    text = "#####\n Top\n#####\n\na\n\nOne\n---\nb\n\n----\n\n"
    text += "Deep\n====\nc::\n\n  no\n  --\n\nTwo\n---\nd"
    document = parse("rst", text.encode())
    paths = [section.headings[1:] for section in document.sections]
    assert paths == [(), ("One",), ("One", "Deep"), ("Two",)]
    assert (document.title, text_of("rst", text)) == ("Top", text)


def test_a_sidecar_is_metadata_with_values_that_any_json_reader_holds():
    document = parse(
        "metadata", b'{"groups": ["hr"], "id": 18446744073709551616, "n": {"a": null}}'
    )
    assert document.metadata == {"groups": ["hr"], "id": "18446744073709551616", "n": {"a": None}}
    assert document.sections == ()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '"a"',
        '{"a": 1',
        '{"a": 1, "a": 2}',
        '{"é": 1, "e\\u0301": 2}',
        '{"a": NaN}',
        "{} {}",
    ],
)
def test_a_doubtful_sidecar_is_refused(text):
    with pytest.raises(BadContent, match="metadata"):
        parse("metadata", text.encode())
