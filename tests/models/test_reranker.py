import json
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from sentence_transformers import CrossEncoder
from tokenizers import processors

from driver import MINILM
from models.random_models import CONFIGS, sentences, train_tokenizer
from recorpus.errors import UsageError
from recorpus.models.reranker import DEFAULT_RERANKER, Reranker

QUERY = "How often is the engine's oil changed?"
ANSWER = "Change the oil of the engine every 200 hours."
TEXTS = [ANSWER, "The café opens at nine.", "Oil prices fell on Monday.", "東京タワー", "x"]


@pytest.fixture(scope="module")
def reranker():
    return Reranker(DEFAULT_RERANKER, threads=2)


def test_scores_agree_with_sentence_transformers(reranker):
    expected = CrossEncoder(DEFAULT_RERANKER, device="cpu").predict([(QUERY, t) for t in TEXTS])
    assert reranker.scores(QUERY, TEXTS) == pytest.approx(expected, abs=1e-3)
    quick = Reranker(DEFAULT_RERANKER, threads=1, int8=True)
    assert quick.scores(QUERY, TEXTS) == pytest.approx(expected, abs=0.3)
    assert quick.scores(QUERY, TEXTS)[2] == quick.scores(QUERY, TEXTS[2:3])[0]


def test_an_answer_past_the_window_still_counts(reranker):
    filler = "Gulls circled above the quiet harbour all day. " * 70
    without, within = reranker.scores(QUERY, [filler + TEXTS[1], filler + ANSWER])
    assert within > without + 1


def test_a_long_query_leaves_room_for_the_text(reranker):
    answer, other = reranker.scores(f"{QUERY} " * 500, TEXTS[:2])
    assert answer > other


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("bert", {}),
        ("distilbert", {}),
        ("xlm-roberta", {}),
        ("modernbert", {"classifier_pooling": "cls"}),
        ("modernbert", {"classifier_pooling": "mean"}),
    ],
)
def test_each_family_agrees_with_transformers(tmp_path, family, settings):
    tokenizer = train_tokenizer()
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]",
        pair="[CLS] $A [SEP] $B:1 [SEP]:1",
        special_tokens=[("[CLS]", 0), ("[SEP]", 2)],
    )
    ids = dict.fromkeys(["bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 0)
    ids |= {"pad_token_id": 1, "vocab_size": len(tokenizer), "num_labels": 1}
    torch.manual_seed(0)
    network = transformers.AutoModelForSequenceClassification.from_config(
        transformers.AutoConfig.for_model(family, **CONFIGS[family] | ids | settings)
    ).eval()
    network.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    query, *texts = sentences([6, 3, 40, 150])
    expected = []
    for text in texts:
        pair = tokenizer.backend_tokenizer.encode(query, text)
        types = {"token_type_ids": torch.tensor([pair.type_ids])} if family == "bert" else {}
        expected.append(network(torch.tensor([pair.ids]), **types).logits.item())
    assert np.ptp(expected) > 0.01
    assert Reranker(str(tmp_path), threads=1).scores(query, texts) == pytest.approx(
        expected, abs=1e-3
    )


def test_an_embedder_is_refused_by_name():
    with pytest.raises(UsageError, match=f"{MINILM} cannot rerank"):
        Reranker(MINILM, threads=1)


def test_reranking_imports_no_torch(reranker):
    code = (
        "import json, sys; from recorpus.models.reranker import *;"
        "Reranker(DEFAULT_RERANKER, threads=1).scores('a', ['b']);"
        "print(json.dumps(list(sys.modules)))"
    )
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert "onnxruntime" in loaded and not {"torch", "transformers"} & set(loaded)
