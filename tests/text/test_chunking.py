import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driver import MINILM
from prose import paragraphs
from recorpus.formats.document import Section
from recorpus.models.identity import identify
from recorpus.models.tokens import TokenCounter
from recorpus.recipe.settings import Embed
from recorpus.text.chunking import Chunker

MODELS = [None, MINILM, "intfloat/e5-small-v2", Embed().model]
PIECES = [
    " ",
    " ",
    "\n",
    "\n\n",
    "\t",
    ". ",
    "word",
    "Harbour",
    "```",
    "東京",
    "。",
    "😀",
    "x" * 150,
    "\u0301",
    "[SEP]",
]


@pytest.fixture(scope="module", params=MODELS, ids=str)
def counter(request):
    return TokenCounter(request.param and identify(request.param))


def cut(text, counter=None, limit=64, overlap=0, least=8):
    return Chunker(counter or TokenCounter(None), limit, overlap, least).chunks([Section(text)])


def squeezed(text):
    return "".join(text.split())


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=250).map("".join), max_size=3),
    st.sampled_from([0, 12]),
)
def test_any_text_gives_bounded_chunks_with_true_offsets_and_loses_nothing(counter, texts, overlap):
    chunks = Chunker(counter, 48, overlap, 8).chunks([Section(text) for text in texts])
    whole = "".join(texts)
    assert [c.tokens for c in chunks] == counter.full([c.text for c in chunks])
    assert all(
        c.tokens <= 48 and c.text.strip() and c.text == whole[c.start : c.end] for c in chunks
    )
    covered = {at for c in chunks for at in range(c.start, c.end)}
    assert all(char.isspace() for at, char in enumerate(whole) if at not in covered)
    if not overlap:
        assert all(a.end <= b.start for a, b in itertools.pairwise(chunks))


def test_640_with_an_overlap_of_80_works_in_the_default_models_tokens():
    counter, text = TokenCounter(identify(Embed().model)), "\n\n".join(paragraphs(0, 200))
    chunks = cut(text, counter, 640, 80, 8)
    assert 560 < max(c.tokens for c in chunks) <= 640
    shared = counter.bare([text[b.start : a.end] for a, b in itertools.pairwise(chunks)])
    assert len(shared) > 10
    assert all(70 <= count <= 80 for count in shared)


def test_an_edit_moves_only_its_neighbours():
    rng, parts = random.Random(0), paragraphs(1, 300)
    before = {c.text for c in cut("\n\n".join(parts), limit=200)}
    fresh = []
    for n in range(40):
        at = rng.randrange(len(parts))
        edited = [*parts[:at], *paragraphs(f"new {n}", n % 2), *parts[at + (n % 2 == 0) :]]
        fresh.append(len({c.text for c in cut("\n\n".join(edited), limit=200)} - before))
    assert max(fresh) <= 3
    assert sum(fresh) / len(fresh) < 1.6


def test_paragraphs_are_cut_before_sentences_and_sentences_before_words():
    parts = paragraphs(2, 40)
    assert all(set(c.text.split("\n\n")) <= set(parts) for c in cut("\n\n".join(parts), limit=200))
    wrapped = " ".join(parts).replace(" the ", "\nthe ")
    assert all(c.text.endswith(".") for c in cut(wrapped, limit=100))


def test_tables_are_cut_between_rows_and_keep_their_empty_cells():
    rng = random.Random(3)
    rows = [
        "\t".join(
            rng.choice(["", " Yes. It is." * rng.randint(0, 4)]) + "x" * (n == 1) for n in range(3)
        )
        for _ in range(200)
    ]
    assert [row for c in cut("\n".join(rows)) for row in c.text.split("\n")] == rows


def test_a_code_fence_that_fits_stays_whole():
    fence = "```python\ndef first():\n    return 1\n\n\ndef second():\n    return 2\n```"
    for seed in range(20):
        text = "\n\n".join([*paragraphs(seed, 3), fence, *paragraphs(-seed, 3)])
        assert any(fence in c.text for c in cut(text))


def test_a_lone_heading_joins_its_neighbour_but_not_across_slides():
    body = paragraphs(4, 1)[0] + "\n\n"
    sections = [
        Section("# A\n\n", ("A",)),
        Section("## B\n\n" + body, ("A", "B")),
        Section("Bye\n", ("C",)),
    ]
    chunker = Chunker(TokenCounter(None), 200, 0, 8)
    assert [(c.text, c.section.headings) for c in chunker.chunks(sections)] == [
        (f"# A\n\n## B\n\n{body}Bye", ("A", "B"))
    ]
    slides = [Section("Hello\n\n", slide=1), Section("Bye", slide=2)]
    assert [c.section.slide for c in chunker.chunks(slides)] == [1, 2]


def chinese(size):
    rng = random.Random(5)
    return "".join(chr(rng.randrange(0x4E00, 0x6000)) for _ in range(size))


HARD = {
    "one paragraph over and over": lambda size: (paragraphs(5, 1)[0] + "\n\n") * (size // 200),
    "no space or newline": lambda size: random.Random(6).randbytes(size // 2).hex(),
    "one letter": lambda size: "a" * size,
    "unclosed fences": lambda size: "````\n```\n" * (size // 9),
    "chinese": lambda size: chinese(size // 5),
}


@pytest.mark.parametrize("make", HARD.values(), ids=HARD)
def test_hard_text_gives_bounded_chunks_for_work_in_proportion(make):
    """Work is counted in characters given to the tokenizer, where nearly all the time goes."""

    class Counting(TokenCounter):
        seen = 0

        def bare(self, texts):
            self.seen += sum(map(len, texts))
            return super().bare(texts)

    for size in (20_000, 200_000):
        counter, text = Counting(identify(MINILM)), make(size)
        chunks = cut(text, counter, 256)
        assert squeezed("".join(c.text for c in chunks)) == squeezed(text)
        assert max(c.tokens for c in chunks) <= 256
        assert max(len(c.text) for c in chunks) <= 256 * 16
        assert counter.seen < 6 * len(text)


def test_five_megabytes_without_a_space_are_cut_whole():
    text = random.Random(7).randbytes(2_500_000).hex()
    chunks = cut(text, limit=384)
    assert "".join(c.text for c in chunks) == text
    assert max(len(c.text) for c in chunks) <= 384 * 16


def test_an_edit_in_unpunctuated_chinese_moves_only_its_neighbours():
    text = chinese(20_000)
    before, after = (
        {c.text for c in cut(t, limit=200)} for t in (text, text[:9000] + "新的" + text[9000:])
    )
    assert len(after - before) <= 3
