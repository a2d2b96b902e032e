"""Runs only in an environment that has vLLM, which pins a torch of its own."""

import re
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

from models import samples
from models.random_models import save_model, sentences
from recorpus.models.devices import gpu_count
from recorpus.models.embedder import load_embedder
from recorpus.models.extractor import DEFAULT_SCHEMA, InducingExtractor, Schema, load_extractor
from recorpus.models.identity import identify

pytestmark = pytest.mark.skipif(not find_spec("vllm"), reason="needs vllm, in its own environment")

DEVICE = "cuda" if gpu_count() else "cpu"
TEXTS = ["Ada Lovelace works for Acme in London.", "Marie Curie was born in Warsaw.", ""]


def assert_agrees_with_transformers(model, texts):
    ours, usual = (
        load_embedder(model, precision="fp32", device=DEVICE, threads=2, longest=256, backend=name)
        for name in ("vllm", "transformers")
    )
    for query in (False, True):
        vectors, tokens = ours.embed(texts, query=query)
        expected, counted = usual.embed(texts, query=query)
        print("lowest cosine", lowest := samples.cosines(vectors, expected).min())
        assert tokens == counted
        assert lowest > 0.9999
        np.testing.assert_allclose(vectors, expected, atol=2e-3)
        alone = np.concatenate([ours.embed([text], query=query)[0] for text in texts])
        assert alone.tobytes() == vectors.tobytes()


def test_an_encoder_agrees_with_transformers_up_to_its_limit():
    texts = [*samples.TEXTS, samples.PARAGRAPH * 20]
    assert_agrees_with_transformers(identify(samples.MINILM), texts)


def test_a_decoder_with_prompts_and_a_projection_agrees_with_transformers(tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense, Normalize

    shape = {"head_dim": 64, "num_key_value_heads": 2}
    bare = SentenceTransformer(save_model(tmp_path / "bare", "qwen3", pooling="lasttoken", **shape))
    folder = str(tmp_path / "dense")
    bare.append(Dense(64, 24)).append(Normalize()).save(folder, create_model_card=False)
    model = replace(identify(folder), query_prompt="the river ", document_prompt="a bank ")
    assert_agrees_with_transformers(model, sentences([3, 200, 40, 0]))


@pytest.fixture(scope="module")
def extractor():
    return load_extractor(
        identify("HuggingFaceTB/SmolLM2-135M-Instruct"),
        backend="vllm",
        precision="bf16",
        device=DEVICE,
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
