"""The real library on random weights, and decoding on known scores."""

import json

import pytest
import torch
import transformers

from models.random_models import SMALL, sentences
from models.samples import MINILM
from recorpus.errors import UsageError
from recorpus.models.extractor import DEFAULT_SCHEMA, Mention, Relation, Schema, load_extractor
from recorpus.models.findings import assemble
from recorpus.models.gliner import decode
from recorpus.models.identity import identify, locate

gliner2 = pytest.importorskip("gliner2")

SCHEMA = Schema({"person": "a person", "location": "a place"}, {"located_in": "is in"})


def save(folder, architecture):
    tokenizer = transformers.AutoTokenizer.from_pretrained(locate(identify(MINILM)))
    encoder = transformers.DebertaV2Config(vocab_size=len(tokenizer), **SMALL)
    config = gliner2.ExtractorConfig(model_name="random", architecture=architecture)
    torch.manual_seed(0)
    network = gliner2.AutoExtractor.from_config(config, encoder_config=encoder, tokenizer=tokenizer)
    network.save_pretrained(str(folder))
    return str(folder)


def load(folder, **changes):
    settings = {"backend": "gliner2", "precision": "fp32", "device": "cpu", "threads": 2}
    settings |= {"threshold": 0.1, "schema": SCHEMA} | changes
    return load_extractor(identify(folder), **settings)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save(tmp_path_factory.mktemp("gliner"), "boundary")


def test_results_depend_on_the_text_alone(folder):
    texts = [*sentences([12, 40, 3, 25]), ""]
    lone = load(folder, threads=1)
    together, tokens = load(folder, threads=3).extract(texts[::-1])
    assert together[::-1] == [lone.extract([text])[0][0] for text in texts]
    assert {m.type for e in together for m in e.mentions} == {"person", "location"}
    assert {r.type for e in together for r in e.relations} == {"located_in"}
    assert tokens > 80


def test_a_long_text_is_searched_to_its_end_with_the_default_schema(folder):
    (text,) = sentences([700])
    (found,), tokens = load(folder, schema=DEFAULT_SCHEMA).extract([text])
    assert tokens > 1000
    assert found.mentions[-1].end > 0.9 * len(text)


def test_the_older_span_architecture_works_too(tmp_path):
    (found,), _ = load(save(tmp_path, "span"), threshold=0.0).extract(sentences([12]))
    assert found.mentions


def test_known_scores_are_decoded():
    ada = {"text": "Ada", "start": 0, "end": 3, "confidence": 0.875}
    rome = {"text": "Rome.", "start": 7, "end": 12, "confidence": 0.75}
    unsure = {"text": "in", "start": 4, "end": 6, "confidence": 0.25}
    findings = decode(
        {
            "entities": {"location": [rome, unsure], "person": [ada]},
            "relation_extraction": {
                "located_in": [{"head": ada, "tail": rome, "confidence": 0.625}],
                "part_of": [{"head": rome, "tail": ada}, {"head": ada, "tail": unsure}],
            },
        }
    )
    found = assemble("Ada in Rome", findings.mentions, findings.links, 0.5)
    assert found.mentions == (Mention(0, 3, "person", 0.875), Mention(7, 11, "location", 0.75))
    assert found.relations == (Relation(0, 1, "located_in", 0.625), Relation(1, 0, "part_of", 0.75))


def test_other_models_and_remote_code_are_refused(tmp_path):
    with pytest.raises(UsageError, match="not a GLiNER2 model"):
        load(MINILM)
    save(tmp_path, "boundary")
    config = tmp_path / "encoder_config" / "config.json"
    remote = {"auto_map": {"AutoModel": "code.Model"}}
    config.write_text(json.dumps(json.loads(config.read_text()) | remote))
    with pytest.raises(UsageError, match="never runs"):
        load(str(tmp_path))
