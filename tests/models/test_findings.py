from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recorpus.errors import UsageError
from recorpus.models.extraction import Mention, Relation, Schema
from recorpus.models.findings import Findings, Link, assemble, assemble_windows, splits_word
from recorpus.models.windows import Window, slide, text_windows


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Lo<vela>ce", ["Lovelace"]),
        ('<"Acme",> said', ["Acme"]),
        ("<Ada’s> notes", ["Ada"]),
        ("the <U.S>. said", ["U.S."]),
        ("in <Paris.>", ["Paris"]),
        ("<Acme (UK>) Ltd", ["Acme (UK)"]),
        ("<Acme (the> firm)", ["Acme"]),
        ("<C++,> too", ["C++"]),
        ("<Cafe>\u0301 Nero", ["Cafe\u0301"]),
        ("在<東京>住", ["東京"]),
        ("a<, ->b", []),
        ("Ada’<s> notes", []),
    ],
)
def test_a_mention_is_whole_words_without_stray_punctuation(marked, expected):
    text = marked.replace("<", "").replace(">", "")
    raw = Mention(marked.index("<"), marked.index(">") - 1, "misc", 1.0)
    assert [text[m.start : m.end] for m in assemble(text, [raw], [], 0.5).mentions] == expected


def test_a_mark_on_an_emoji_is_no_part_of_the_name_after_it():
    (found,) = assemble("❤\ufe0fAda", [Mention(2, 5, "person", 1.0)], [], 0.5).mentions
    assert (found.start, found.end) == (2, 5)


@given(
    st.text("Aab s'.(“”)[]+#\u0301東", max_size=20),
    st.lists(st.tuples(st.integers(0, 21), st.integers(0, 21), st.floats(0, 1))),
)
def test_any_spans_become_ordered_separate_whole_words(text, spans):
    raw = [Mention(start, end, "misc", score) for start, end, score in spans]
    found = assemble(text, raw, [], 0).mentions
    assert found == assemble(text, raw[::-1], [], 0).mentions
    assert all(a.end <= b.start for a, b in pairwise(found))
    for mention in found:
        assert 0 <= mention.start < mention.end <= len(text)
        assert text[mention.start].isalnum()
        assert not splits_word(text, mention.start)
        assert not splits_word(text, mention.end)


def test_relations_join_the_mentions_that_stay():
    ada, acme, rome = Window(0, 3), Window(8, 12), Window(16, 20)
    raw = [
        Mention(8, 12, "person", 0.625),
        Mention(8, 12, "Organisation", 0.75),
        Mention(0, 7, "person", 1.0),
        Mention(16, 20, "location", 0.25),
    ]
    links = [
        Link(ada, acme, "works_for", 0.5),
        Link(ada, acme, "works_for", 0.75),
        Link(acme, ada, "founded_by", 0.25),
        Link(acme, rome, "located_in", 1.0),
        Link(ada, Window(4, 7), "part_of", 1.0),
    ]
    found = assemble("Ada Lee Acme in Rome", raw, links, 0.5)
    assert found.mentions == (Mention(0, 7, "person", 1.0), Mention(8, 12, "organisation", 0.75))
    assert found.relations == (Relation(0, 1, "works_for", 0.75),)


def test_a_name_that_one_window_cuts_comes_whole_from_the_next():
    found = [
        Findings([Mention(0, 3, "person", 1.0), Mention(10, 13, "person", 1.0)], []),
        Findings([Mention(5, 12, "person", 0.5)], []),
    ]
    whole = assemble_windows("Bob  knew Ada Lee", [Window(0, 13), Window(5, 17)], iter(found), 0.5)
    assert [(m.start, m.end) for m in whole.mentions] == [(0, 3), (10, 17)]


@given(st.lists(st.integers(0, 10), max_size=80), st.integers(40, 100))
def test_windows_cover_everything_overlap_and_keep_to_the_budget(costs, budget):
    windows = slide(costs, budget)
    assert {at for w in windows for at in range(w.start, w.end)} == set(range(len(costs)))
    assert all(sum(costs[w.start : w.end]) <= budget for w in windows)
    assert all(a.start < b.start < a.end < b.end for a, b in pairwise(windows))


def test_text_without_spaces_is_divided_too():
    windows = text_windows("x" * 1000, len, 128)
    assert (max(w.end - w.start for w in windows), windows[-1].end) == (128, 1000)


def test_a_schema_that_fills_the_input_is_refused():
    with pytest.raises(UsageError, match="no room"):
        text_windows("text", len, 10)


def test_a_schemas_order_cannot_reach_the_model():
    assert list(Schema({"b": "", "a": ""}, {}).entities) == ["a", "b"]
