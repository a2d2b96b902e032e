import numpy as np
import pytest
import transformers

from models.random_models import save_model, sentences
from models.samples import MINILM, NER, PARAGRAPH, TEXTS
from recorpus.errors import UsageError
from recorpus.models.extractor import DEFAULT_SCHEMA, Extraction, load_extractor
from recorpus.models.identity import identify
from recorpus.models.tags import mentions

TYPES = {"PER": "person", "ORG": "organisation", "LOC": "location", "MISC": "misc"}


def load(name=NER, **changes):
    settings = {"backend": "transformers", "precision": "fp32", "device": "cpu", "threads": 2}
    settings |= {"threshold": 0.5, "schema": DEFAULT_SCHEMA} | changes
    return load_extractor(identify(name), **settings)


@pytest.fixture(scope="module")
def tagger():
    return load()


def names(extractor, text):
    (extraction,), _ = extractor.extract([text])
    return [text[mention.start : mention.end] for mention in extraction.mentions]


def test_mentions_agree_with_the_transformers_pipeline(tagger):
    texts = [
        PARAGRAPH,
        "Angela Merkel told Siemens engineers in Munich that German exports to Kazakhstan rose.",
        "Zoë Saldaña flew from São Paulo to New York for the United Nations.",
    ]
    pipeline = transformers.pipeline("token-classification", NER, aggregation_strategy="first")
    for extraction, entities in zip(tagger.extract(texts)[0], pipeline(texts), strict=True):
        expected = [entity for entity in entities if entity["score"] >= 0.5]
        assert len(expected) >= 4
        assert [(m.start, m.end, m.type, m.score) for m in extraction.mentions] == [
            (e["start"], e["end"], TYPES[e["entity_group"]], pytest.approx(e["score"], abs=1e-4))
            for e in expected
        ]


def test_names_with_punctuation_stay_whole(tagger):
    text = "Sam Bankman-Fried left the U.S. before AT&T sued the Microsoft-backed firm in Paris."
    assert names(tagger, text) == ["Sam Bankman-Fried", "U.S.", "AT&T", "Microsoft", "Paris"]


def test_a_long_text_is_searched_to_its_end_and_nothing_is_found_twice(tagger):
    cities = ["Berlin", "Paris", "Madrid", "Ouagadougou", "Rome", "Lisbon", "Vienna"] * 10
    text = " ".join(
        f"On day {day} the delegation flew to {city} for talks on trade and then rested."
        for day, city in enumerate(cities)
    )
    assert tagger.extract([text])[1] > 1024
    assert names(tagger, text) == cities


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_scores_depend_on_the_text_alone(precision):
    lone, shared = load(precision=precision, threads=1), load(precision=precision, threads=3)
    alone = [lone.extract([text]) for text in TEXTS]
    together, tokens = shared.extract(TEXTS[::-1])
    assert together[::-1] == [extractions[0] for extractions, _ in alone]
    assert tokens == sum(count for _, count in alone) > 0


def test_the_threshold_drops_unsure_mentions(tagger):
    (found,), _ = tagger.extract([PARAGRAPH])
    cut = sorted(mention.score for mention in found.mentions)[2] - 1e-6
    (sure,), _ = load(threshold=cut).extract([PARAGRAPH])
    assert sure.mentions == tuple(m for m in found.mentions if m.score >= cut) != found.mentions


def test_empty_input_holds_nothing(tagger):
    assert tagger.extract(["", " \n"]) == ([Extraction(), Extraction()], 0)
    assert tagger.extract([]) == ([], 0)


def test_mentions_are_whole_words_with_a_byte_level_tokenizer_too(tmp_path):
    extractor = load(save_model(tmp_path, "modernbert", labels=True), threshold=0.0)
    text = "Unheard-of wörds, " + sentences([200])[0]
    found = names(extractor, text)
    assert found
    assert {word for name in found for word in name.split()} <= {*text.split(), "Unheard", "wörds"}


@pytest.mark.parametrize(
    ("tagged", "expected"),
    [
        ("Ann/S-PER_Bob/B-PER_Lee/E-PER_Cy/I-PER", ["Ann", "Bob Lee", "Cy"]),
        ("Ann/PER_Lee/PER_Rome/LOC", ["Ann Lee", "Rome"]),
        ("Ban/B-PER_Ki/I-PER|-/I-PER|moon/I-PER", ["Ban Ki-moon"]),
        ("Rome/B-LOC|-/O|Paris/B-LOC", ["Rome", "Paris"]),
        ("GPT/B-MISC|-/O|4/O", ["GPT-4"]),
        ("of/B-ORG_Acme/I-ORG_and/I-ORG", ["Acme"]),
        ("Ann/B-PER_—/I-PER_Bob/I-PER", ["Ann", "Bob"]),
        ("Acme/B-ORG|\nDeals/I-ORG", ["Acme", "Deals"]),
        ("word" * 17 + "/O_Ann/B-PER|\nLee/I-PER", ["Ann\nLee"]),
    ],
)
def test_tags_are_grouped_as_a_reader_would(tagged, expected):
    """`_` is a space between tokens and `|` is none."""
    tokens = [token.split("/") for token in tagged.replace("_", "| ").split("|")]
    text, labels = "".join(piece for piece, _ in tokens), [label for _, label in tokens]
    ends = np.cumsum([len(piece) for piece, _ in tokens]).tolist()
    offsets = list(zip([0, *ends], ends, strict=False))
    found = mentions(text, offsets, 9 * np.eye(len(tokens)), labels)
    assert [text[mention.start : mention.end] for mention in found] == expected


def test_a_wrong_model_or_back_end_is_refused(monkeypatch):
    with pytest.raises(UsageError, match="not a token classifier"):
        load(MINILM)
    with pytest.raises(UsageError, match="Unknown back end"):
        load(backend="spacy")
    monkeypatch.setattr("recorpus.models.backends.find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"recorpus\[gliner2\]"):
        load(backend="gliner2")
