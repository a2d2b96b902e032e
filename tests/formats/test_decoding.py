import pytest

from formats.builders import text_of
from recorpus.formats import parse


@pytest.mark.parametrize(
    "text", ["naïve résumé", "“curly quotes”", "£", "£ 20", "5 €", "½ cup", "10 µm", "più tardi"]
)
def test_short_western_text_is_read_as_windows_1252(text):
    assert text_of("text", text.encode("cp1252")) == text
    assert parse("text", text.encode("cp1252")).warnings == ()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Zażółć gęślą jaźń, proszę pana", "cp1250"),
        ("Příliš žluťoučký kůň úpěl", "cp1250"),
        ("これは日本語の文章です。", "iso2022_jp"),
        ("これは日本語の文章です。" * 2000, "cp932"),
        ("Привет, как дела у тебя", "utf-16-le"),
    ],
    ids=lambda value: value[:10],
)
def test_other_encodings_are_not_taken_for_it(text, encoding):
    assert text_of("text", text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text",
    ["naïve résumé", "a café", "Привет, мир", "你好，这是测试", "It’s " + "plain. " * 9000],
    ids=lambda value: value[:10],
)
@pytest.mark.parametrize("damage", [b"\xff more", b"\xe9 more", b"\xe2\x80", b"\xc3"])
def test_utf8_with_one_bad_or_cut_off_byte_loses_only_that(text, damage):
    document = parse("text", text.encode() + damage)
    assert document.sections[0].text.removesuffix(" more") == text + "\ufffd"
    assert ["replaced" in warning for warning in document.warnings] == [True]


def test_a_replacement_character_in_the_file_is_no_cause_for_a_warning():
    assert parse("text", "a \ufffd b".encode()).warnings == ()
