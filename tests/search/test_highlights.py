from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recorpus.search.highlights import Highlighter, excerpt


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("the cat", "The CAT, a category; cat cat.", ["CAT", "cat", "cat"]),
        ("to be", "To be or not", ["To", "be"]),
        ("what is IT", "What IT is", ["IT"]),
        ("oil", "😀 “oil”—oil™", ["oil", "oil"]),
        ("caf sum", "Un café, résumé", []),
        ("CAFÉ", "İİİ café, cafe\u0301 cafe", ["café", "cafe\u0301"]),
        ("file abc", "The ﬁle ＡＢＣ", ["ﬁle", "ＡＢＣ"]),
        ("ΟΔΟΣ москва", "η οδος, Москва", ["οδος", "Москва"]),
        ("故宫博物院", "故事：去故宫博物院。", ["故宫博物院"]),
        ("港", "東京の港区", ["港"]),
        ("iphone ガイド", "新iPhoneのｶﾞｲﾄﾞです", ["iPhone", "ｶﾞｲﾄﾞ"]),
        ("서울", "나는 서울에 산다", ["서울"]),
        ("हिन्दी", "यह हिन्दी है", ["हिन्दी"]),
    ],
)
def test_matches_are_found_where_they_stand(query, text, marked):
    assert [text[start:end] for start, end in Highlighter(query).spans(text)] == marked


def test_the_excerpt_is_centred_on_the_most_different_matches():
    text = "oil " * 5 + "before " * 100 + "engine\n\noil " + "after " * 100
    assert excerpt(text, Highlighter("engine oil").spans(text), 44) == [
        ("...before before ", False),
        ("engine", True),
        (" ", False),
        ("oil", True),
        (" after after...", False),
    ]
    assert excerpt("one two three four", [], 10) == [("one two...", False)]


_TEXT = st.text("ab É\u0301ﬁ港区ｶﾞ.\n😀", max_size=60)


@given(_TEXT, _TEXT)
def test_spans_are_ordered_and_a_wide_excerpt_loses_nothing(query, text):
    spans = Highlighter(query).spans(text)
    assert all(a < b for a, b in pairwise([-1, *(e for s in spans for e in s), len(text) + 1]))
    assert "".join(piece for piece, _ in excerpt(text, spans, 60)) == " ".join(text.split())
