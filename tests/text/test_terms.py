import pytest

from recorpus.text.terms import terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It's 3.5% of R2_D2!", ["it", "s", "3", "5", "of", "r2_d2"]),
        ("“Café” cafe\u0301 — STRASSE Straße", ["café", "café", "strasse", "straße"]),
        ("Acme™ ﬁnance ＡＢＣ ❤️", ["acme", "finance", "abc"]),
        ("Москва हिन्दी", ["москва", "हिन्दी"]),
        ("東京都。", ["東", "京", "都", "東京", "京都"]),
        ("GPUサーバ", ["gpu", "サ", "ー", "バ", "サー", "ーバ"]),
        ("ｶﾞｽ", ["ガ", "ス", "ガス"]),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected
