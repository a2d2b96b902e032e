"""Runs only in an environment that has vLLM, which pins a torch of its own."""

import re
from importlib.util import find_spec

import pytest

from recorpus.models.devices import gpu_count
from recorpus.models.extractor import DEFAULT_SCHEMA, InducingExtractor, Schema, load_extractor
from recorpus.models.identity import identify

pytestmark = pytest.mark.skipif(not find_spec("vllm"), reason="needs vllm, in its own environment")

TEXTS = ["Ada Lovelace works for Acme in London.", "Marie Curie was born in Warsaw.", ""]


@pytest.fixture(scope="module")
def extractor():
    return load_extractor(
        identify("HuggingFaceTB/SmolLM2-135M-Instruct"),
        backend="vllm",
        precision="bf16",
        device="cuda" if gpu_count() else "cpu",
        threads=2,
        threshold=0.0,
        schema=DEFAULT_SCHEMA,
    )


def test_mentions_follow_the_schema_and_do_not_depend_on_the_batch(extractor):
    together, tokens = extractor.extract(TEXTS)
    mentions = [mention for extraction in together for mention in extraction.mentions]
    assert mentions
    assert tokens > 100
    assert all(m.type in DEFAULT_SCHEMA.entities and 0 < m.score <= 1 for m in mentions)
    assert extractor.extract(TEXTS[1:2])[0] == together[1:2]


def test_each_text_can_have_a_schema_of_its_own(extractor):
    poets = Schema({"poet": "a named person"}, DEFAULT_SCHEMA.relations)
    found, _ = extractor.extract(TEXTS, [poets, poets, Schema({}, {})])
    assert {m.type for extraction in found for m in extraction.mentions} == {"poet"}
    assert extractor.extract(TEXTS[:1], [Schema({}, {})])[1] == 0


def test_a_schema_is_induced(extractor):
    assert isinstance(extractor, InducingExtractor)
    schema = extractor.induce(TEXTS[0])
    assert schema != DEFAULT_SCHEMA
    assert all(re.fullmatch("[a-z_]+", name) for name in [*schema.entities, *schema.relations])
    assert extractor.induce("") == DEFAULT_SCHEMA
