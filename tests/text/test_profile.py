import random
import re

import pytest

from recorpus.text.profile import profile, ratios

TEXT = "The plan\n\nDr. Lee made the little table. She walked to the café! It was wanted there.\n"


def test_a_profile_counts_what_a_reader_would():
    counts = profile(TEXT)
    assert 0 < counts.pop("compressed_bytes") < len(TEXT) + 20
    assert counts == {
        "characters": len(TEXT),
        "words": 17,
        "distinct_words": 15,
        "sentences": 4,
        "syllables": pytest.approx(21, abs=2),
        "bytes": len(TEXT) + 1,
        "language": "en",
    }


def test_a_huge_text_counts_as_the_sum_of_its_paragraphs():
    one, many = profile(TEXT + "\n"), profile((TEXT + "\n") * 7000)
    for key in ("words", "sentences", "syllables"):
        assert many[key] == 7000 * one[key]
    assert many["distinct_words"] == one["distinct_words"]


def test_ratios_follow_their_formulas():
    counts = {"words": 100, "distinct_words": 60, "sentences": 5, "syllables": 150}
    counts |= {"bytes": 800, "compressed_bytes": 200, "language": "en"}
    assert ratios(counts) == pytest.approx(
        {"type_token_ratio": 0.6, "readability": 59.635, "compressibility": 0.75}
    )
    assert ratios(counts | {"language": "de"})["readability"] is None


def test_an_empty_text_has_no_ratios():
    assert set(profile("").values()) == {0, "und"}
    assert set(ratios(profile("")).values()) == {None}


def test_repetition_compresses_better_than_noise():
    noise = random.Random(1).randbytes(2000).hex()
    assert ratios(profile(TEXT * 50))["compressibility"] > 0.9
    assert ratios(profile(noise))["compressibility"] < 0.6


def test_an_e_is_silent_after_just_these_letters():
    choose = random.Random(1).choices
    silent = re.compile(r"(?:[ktd]e|ale|ked|[al]led)$")
    for _ in range(2000):
        word = "a" + "".join(choose("aeldtk", k=4))
        expected = len(re.findall("[ae]+", word)) - bool(silent.search(word))
        assert profile(word)["syllables"] == expected, word
