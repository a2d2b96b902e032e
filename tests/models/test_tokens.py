import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.samples import E5, GRANITE, MINILM, TEXTS
from recorpus.models.embedder import load_embedder
from recorpus.models.identity import identify
from recorpus.models.tokens import TokenCounter


@pytest.mark.parametrize("name", [MINILM, E5, GRANITE])
def test_the_full_count_is_what_the_embedder_feeds(name):
    model = identify(name)
    embedder = load_embedder(model, precision="int8", device="cpu", threads=1, longest=256)
    assert TokenCounter(model).full(TEXTS) == [embedder.embed([text])[1] for text in TEXTS]


def test_only_the_full_count_has_prompt_and_special_tokens():
    counter = TokenCounter(identify(E5))
    assert (counter.bare(["one two"]), counter.full(["one two"])) == ([2], [6])


def test_counts_are_neither_cut_nor_padded_though_the_tokenizers_file_asks():
    assert TokenCounter(identify(MINILM)).full(["word " * 1000, ""]) == [1002, 2]


@pytest.mark.parametrize(
    ("text", "count"),
    [("", 0), (" \n", 0), ("Café, s'il", 5), ("東京タワーis 333m", 7), ("x" * 3200, 100)],
)
def test_with_no_model_words_and_punctuation_are_counted(text, count):
    assert TokenCounter(None).bare([text]) == TokenCounter(None).full([text]) == [count]


@given(st.text(st.sampled_from("ab_9 .?\n\x1c\xa0’—é漢"), max_size=40), st.integers(0, 70))
def test_counting_without_a_model_takes_words_of_up_to_32_characters_and_signs(text, run):
    text += "x" * run
    assert TokenCounter(None).bare([text]) == [len(re.findall(r"[^\W漢]{1,32}|\S", text))]
