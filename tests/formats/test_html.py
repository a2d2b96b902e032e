import pytest

from formats.builders import text_of
from recorpus.formats import parse


@pytest.mark.parametrize(
    ("page", "text"),
    [
        (
            "<style>p{}</style>a<script>x('</p>')</script><!--c--><template>t</template>b",
            "ab",
        ),
        ("<p>Fish &amp; <b>ch</b>ips&nbsp;\n to&shy;day<br>next", "Fish & chips today\nnext"),
        ("<div>a<div>b</div>c</div>", "a\n\nb\n\nc"),
        ("<ul><li>a<li>b<ul><li>c</ul></ul>", "a\nb\n\nc"),
        ("<pre>\nif a:\n    <b>b</b></pre>", "if a:\n    b"),
        ("<html><body>a</body></html><p>late", "a\n\nlate"),
        ("<svg><title>icon</title></svg>a", "a"),
        ("<ruby>漢<rt>kan</rt></ruby>字", "漢字"),
        ("<head><noscript><img></noscript></head><p>a", "a"),
        ("<?xml version='1.0'?><html><head><script src='a'/><title/></head><p>a</p></html>", "a"),
        ("<font>" * 3000 + "deep", "deep"),
    ],
    ids=lambda value: value[:24],
)
def test_a_page_reads_as_a_browser_shows_it(page, text):
    assert text_of("html", page) == text + "\n\n"


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ("<tr><td>a<td><td>c<tr><td><p>d<p>e<td>f", "a\t\tc\nd e\tf\t"),
        ("<tr><td colspan=2>a<td rowspan=2>b<td>c<tr><td>d<td>e<td>f", "a\t\tb\tc\nd\te\t\tf"),
        ("<tr><td><font><b>a<td><div>b<tr><td>c<td>d", "a\tb\nc\td"),
        ("<caption>Sums</caption><td colspan=x>a<td colspan=0>b", "Sums\n\na\tb"),
        ("<tr><td>a<table><tr><td>x<td>y</table><td>b<tr><td>c<td>d", "a\tb\nx\ty\nc\td"),
    ],
)
def test_a_table_has_a_line_a_row_and_keeps_its_columns(rows, text):
    assert text_of("html", f"<table>{rows}</table>after") == text + "\n\nafter\n\n"


def test_a_table_that_lays_out_the_page_is_not_a_row():
    document = parse("html", b"<table><tr><td>Menu<td><h1>News</h1><p>One<p>Two</table>")
    assert [(section.headings, section.text) for section in document.sections] == [
        ((), "Menu\n\n"),
        (("News",), "News\n\nOne\n\nTwo\n\n"),
    ]


def test_headings_make_sections_and_the_head_gives_title_and_metadata():
    page = b"<html lang=en><title> A\npage </title><meta name=Author content=Ada>"
    document = parse("html", page + b"<h1>A</h1>a<h3><a><div>B</div></a></h3>b<h2>C</h2>c")
    assert [section.headings for section in document.sections] == [("A",), ("A", "B"), ("A", "C")]
    assert (document.title, document.metadata) == ("A page", {"language": "en", "author": "Ada"})


def test_a_declared_encoding_is_used_unless_a_byte_order_mark_overrules_it():
    page = "<meta charset=iso-8859-7><p>Καλημέρα"
    assert {text_of("html", page.encode(e)) for e in ("iso-8859-7", "utf-16")} == {"Καλημέρα\n\n"}
