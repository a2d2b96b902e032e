import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from formats.builders import text_of
from recorpus.formats import parse


def headings(text):
    return [section.headings for section in parse("markdown", text.encode()).sections]


@given(
    st.lists(st.sampled_from(["# a", "## b", "#", "```", "~~~", "===", "--", "c", "", " ", "<!--"]))
)
def test_the_sections_join_up_to_the_file(lines):
    text = "\n".join(lines)
    assert text_of("markdown", text) == (text if text.strip() else "")


def test_sections_carry_their_heading_path():
    text = "intro\n# A\na\n### [B](url) ###\nb\n\n**C**\n---\nc\n\nD\n=\nd\n#tag\n# C#\ne"
    assert headings(text) == [(), ("A",), ("A", "B"), ("A", "C"), ("D",), ("C#",)]
    assert parse("markdown", text.encode()).title == "A"


def test_a_heading_straight_above_its_subheading_shares_its_section():
    assert headings("# A\n\n## B\ntext\n## C\n## D\ntext") == [("A", "B"), ("A", "C"), ("A", "D")]


@pytest.mark.parametrize(
    "fence",
    [
        "```sh\n{}\n```",
        "~~~\n```\n{}\n~~~",
        "````\n```\n{}\n````",
        "- ```\n{}\n  ```",
        "<!--\n{}\n-->",
    ],
)
def test_nothing_inside_a_fence_is_markup(fence):
    text = fence.format("# no\n|a|b|\n|-|-|") + "\n# Yes\n"
    assert (headings(text), text_of("markdown", text)) == ([(), ("Yes",)], text)


def test_a_pipe_table_becomes_rows():
    text = "a | b is prose\n\n| a | b | c |\n|:--|---|--:|\n| 1 | | x \\| y |\n| | 2 |\n\nafter\n"
    assert text_of("markdown", text) == "a | b is prose\n\na\tb\tc\n1\t\tx | y\n\t2\t\n\nafter\n"


@pytest.mark.parametrize(
    "block",
    [
        "---\ntitle: Guide\nday: 2024-01-02\ntags: [NO, 12:30, 007, 3, true]\n---\n",
        '+++\ntitle = "Guide"\nday = 2024-01-02\ntags = ["NO", "12:30", "007", 3, true]\n+++\n',
    ],
)
def test_front_matter_is_metadata_and_not_text(block):
    document = parse("markdown", f"{block}# Heading\n".encode())
    tags = ["NO", "12:30", "007", 3, True]
    assert document.metadata == {"title": "Guide", "day": "2024-01-02", "tags": tags}
    assert (document.title, document.sections[0].text) == ("Guide", "# Heading\n")


def test_prose_between_two_rules_is_not_front_matter():
    text = "---\nJust words\n---\nmore"
    assert (text_of("markdown", text), parse("markdown", text.encode()).warnings) == (text, ())


def test_broken_front_matter_is_kept_as_text_and_reported():
    text = "---\ntitle: [open\n---\nbody"
    assert text_of("markdown", text) == text
    assert "front matter" in parse("markdown", text.encode()).warnings[0]


@pytest.mark.parametrize("format", ["markdown", "rst"])
@pytest.mark.parametrize(
    "piece", ["`", "[", "*a", " ", "-", "|-", "a\n|-|\n", "<!--\n", "=\n", "a\n==\n"]
)
def test_no_run_of_markup_takes_quadratic_time(format, piece):
    start = time.process_time()
    parse(format, f"# a{piece * 50_000}a\n{piece * 50_000}".encode())
    assert time.process_time() - start < 5
