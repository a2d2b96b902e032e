import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file
from sentence_transformers import SentenceTransformer

from models.random_models import (
    CONFIGS,
    reference_rows,
    save_model,
    save_pooling,
    sentences,
    token_ids,
)
from models.samples import E5, GRANITE, MINILM, PARAGRAPH, TEXTS, cosines
from recorpus.errors import RecorpusError, UsageError
from recorpus.models import graph
from recorpus.models.embedder import load_embedder
from recorpus.models.encoder import load_encoder
from recorpus.models.identity import identify

MODES = ["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]


def load(name, precision="fp32", threads=2, longest=256, device="cpu", **changes):
    model = replace(identify(str(name)), **changes)
    return load_embedder(
        model, precision=precision, device=device, threads=threads, longest=longest
    )


def peer(name):
    return SentenceTransformer(str(name), device="cpu", model_kwargs={"dtype": torch.float32})


def edit_weights(folder, change):
    weights = load_file(folder / "model.safetensors")
    change(weights)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


@pytest.mark.parametrize("name", [MINILM, E5, GRANITE])
def test_vectors_agree_with_sentence_transformers(name):
    model, embedder, other = identify(name), load(name), peer(name)
    expected = other.encode(TEXTS, prompt=model.document_prompt, batch_size=1)
    vectors, _ = embedder.embed(TEXTS)
    assert vectors.dtype == np.float32
    assert cosines(vectors, expected).min() > 0.9999
    np.testing.assert_allclose(vectors, expected, atol=1e-3)
    assert cosines(load(name, "int8").embed(TEXTS)[0], expected).min() > 0.97
    query = other.encode(["tides"], prompt=model.query_prompt)
    np.testing.assert_allclose(embedder.embed(["tides"], query=True)[0], query, atol=1e-3)


@pytest.mark.parametrize("precision", ["fp32", "int8"])
@pytest.mark.parametrize("name", [MINILM, GRANITE, "mpnet"])
def test_bits_depend_on_the_text_alone(name, precision, tmp_path):
    if name == "mpnet":
        name, precision = save_model(tmp_path, name), precision.replace("int8", "bf16")
    lone, shared = load(name, precision, 1, 64), load(name, precision, 3, 512)
    alone = np.concatenate([lone.embed([text])[0] for text in TEXTS])
    with ThreadPoolExecutor(2) as callers:
        (forward, _), (backward, _) = callers.map(shared.embed, [TEXTS, TEXTS[::-1]])
    assert forward.tobytes() == backward[::-1].tobytes() == alone.tobytes()


def test_a_fresh_process_gives_the_same_bits_without_importing_torch(tmp_path):
    code = """
import sys
from recorpus.models.embedder import load_embedder
from recorpus.models.identity import Model
model = Model(**__import__("json").loads(sys.argv[1]))
embedder = load_embedder(model, precision="fp32", device="cpu", threads=1, longest=9)
assert not {"torch", "transformers"} & set(sys.modules)
sys.stdout.buffer.write(embedder.embed(sys.argv[2:])[0].tobytes())
"""
    from huggingface_hub.constants import HF_HUB_CACHE

    command = [sys.executable, "-c", code, json.dumps(vars(identify(GRANITE))), PARAGRAPH]
    caches = {"XDG_CACHE_HOME": str(tmp_path), "HF_HUB_CACHE": HF_HUB_CACHE}
    cold, warm = (
        subprocess.check_output(command, env=os.environ | caches | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert cold == warm == load(GRANITE).embed([PARAGRAPH])[0].tobytes()


@pytest.mark.parametrize("labels", [False, True])
@pytest.mark.parametrize("family", CONFIGS)
def test_each_familys_graph_computes_what_transformers_does(family, labels, tmp_path):
    save_model(tmp_path, family, labels=labels)
    sequences = token_ids([1, 2, 8, 9, 10, 31, 32, 33, 48, 49, 100, 512])
    expected = reference_rows(tmp_path, sequences, labels=labels)
    for rows in (None, 1):
        encoder = load_encoder(
            tmp_path, precision="fp32", device="cpu", threads=2, longest=9, labels=labels, rows=rows
        )
        for states, reference in zip(encoder.encode(sequences, None), expected, strict=True):
            np.testing.assert_allclose(states, reference[:rows], atol=2e-3)


@pytest.mark.parametrize("activation", ["gelu_new", "relu", "silu", "mish"])
def test_other_activations_are_followed(activation, tmp_path):
    save_model(tmp_path, "bert", hidden_act=activation)
    encoder = load_encoder(tmp_path, precision="fp32", device="cpu", threads=1, longest=9)
    ids = token_ids([20])
    np.testing.assert_allclose(encoder.encode(ids, None), reference_rows(tmp_path, ids), atol=1e-4)


@pytest.mark.parametrize("family", ["mpnet", "t5"])
def test_any_other_encoder_works(family, tmp_path):
    save_model(tmp_path, family, **({"num_layers": 2, "d_ff": 64} if family == "t5" else {}))
    texts = sentences([3, 40])
    np.testing.assert_allclose(
        load(tmp_path).embed(texts)[0], peer(tmp_path).encode(texts), atol=1e-3
    )


@pytest.mark.parametrize("include_prompt", [True, False])
def test_every_pooling_mode_follows_the_models_files(include_prompt, tmp_path):
    save_model(tmp_path, "bert")
    save_pooling(tmp_path, 64, pooling_mode=MODES, include_prompt=include_prompt)
    texts = sentences([3, 40])
    vectors, _ = load(tmp_path, document_prompt="the river ,").embed(texts)
    np.testing.assert_allclose(
        vectors, peer(tmp_path).encode(texts, prompt="the river ,"), atol=1e-3
    )


def test_dense_and_normalise_modules_are_applied(tmp_path):
    from sentence_transformers.sentence_transformer.modules import Dense, Normalize

    other = peer(save_model(tmp_path / "bare", "bert"))
    other.append(Dense(64, 24)).append(Normalize()).save(
        str(tmp_path / "dense"), create_model_card=False
    )
    texts, embedder = sentences([3, 40, 7]), load(tmp_path / "dense")
    vectors, _ = embedder.embed(texts)
    np.testing.assert_allclose(vectors, other.encode(texts), atol=1e-4)
    assert embedder.embed(texts[1:2])[0].tobytes() == vectors[1].tobytes()
    assert embedder.embed([])[0].shape == (0, 24)


def test_only_input_beyond_the_models_limit_is_cut():
    embedder, long = load(MINILM, longest=16), PARAGRAPH * 20
    assert embedder.embed(["word " * 254])[1] == 256
    vectors, tokens = embedder.embed([long], query=True)
    assert tokens == 256
    np.testing.assert_allclose(vectors, peer(MINILM).encode([long]), atol=1e-4)


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_a_cpu_serves_a_store_pinned_at_a_gpus_precision(precision):
    assert np.array_equal(load(MINILM, precision).embed(TEXTS)[0], load(MINILM).embed(TEXTS)[0])


def test_int8_is_as_accurate_on_processors_without_vnni(monkeypatch):
    usual, _ = load(MINILM, "int8").embed(TEXTS)
    monkeypatch.setattr(graph, "has_exact_signed_bytes", lambda: False)
    assert cosines(load(MINILM, "int8").embed(TEXTS)[0], usual).min() > 0.9999


def test_what_a_device_cannot_do_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("recorpus.models.encoder.gpu_count", lambda: 0)
    for settings, message in [
        ({"precision": "fp8"}, "Unknown precision"),
        ({"device": "tpu"}, "Unknown device"),
        ({"precision": "int8", "device": "cuda"}, "only on a CPU"),
        ({"device": "cuda"}, "no usable GPU"),
    ]:
        with pytest.raises(UsageError, match=message):
            load(MINILM, **settings)
    with pytest.raises(UsageError, match="int8 needs"):
        load(save_model(tmp_path, "mpnet"), "int8")


def test_a_vector_that_is_not_finite_is_an_error(tmp_path):
    save_model(tmp_path, "bert")
    edit_weights(tmp_path, lambda weights: weights["embeddings.LayerNorm.bias"].fill(np.nan))
    with pytest.raises(RecorpusError, match="NaN"):
        load(tmp_path).embed(["river"])


@pytest.mark.parametrize("family", ["bert", "mpnet"])
def test_missing_or_damaged_weights_are_refused(family, tmp_path):
    save_model(tmp_path, family)
    edit_weights(tmp_path, lambda weights: weights.pop("embeddings.LayerNorm.weight"))
    with pytest.raises(UsageError, match="no weights for"):
        load(tmp_path)
    os.truncate(tmp_path / "model.safetensors", 20_000)
    with pytest.raises(UsageError, match=r"Cannot (read|load)"):
        load(tmp_path)
