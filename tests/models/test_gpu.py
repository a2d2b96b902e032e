"""Checks for a GPU machine. They need only torch, transformers and pytest, and no network."""

import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from models.random_models import CONFIGS, reference_rows, save_model, sentences
from models.samples import cosines
from recorpus.models.devices import gpu_count
from recorpus.models.embedder import load_embedder
from recorpus.models.extractor import DEFAULT_SCHEMA, load_extractor
from recorpus.models.identity import identify
from recorpus.models.tokens import load_tokenizer

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not gpu_count(), reason="needs a CUDA device")]

DEVICE = "cuda"
# Several packs' worth.
TEXTS = sentences(random.Random(0).choices(range(1, 450), k=600))


def load(folder, precision, longest=384):
    model = identify(str(folder))
    return load_embedder(model, precision=precision, device=DEVICE, threads=2, longest=longest)


@pytest.mark.parametrize(
    ("family", "precision"),
    [
        *((family, "bf16") for family in CONFIGS),
        ("bert", "fp16"),
        ("bert", "fp32"),
        ("mpnet", "bf16"),
    ],
)
def test_vectors_are_right_and_batching_changes_no_bit(family, precision, tmp_path):
    save_model(tmp_path, family)
    texts = sentences([1500] if family == "modernbert" else []) + TEXTS
    embedder = load(tmp_path, precision)
    vectors, _ = embedder.embed(texts)

    sequences = [encoding.ids for encoding in load_tokenizer(tmp_path).encode_batch(texts[:20])]
    expected = np.stack([rows.mean(axis=0) for rows in reference_rows(tmp_path, sequences)])
    assert cosines(vectors[:20], expected).min() > 0.99

    picks = [random.Random(seed).sample(range(len(texts)), 300) for seed in range(4)]
    picks += [[index] for index in range(20)]
    with ThreadPoolExecutor(2) as callers:
        parts = callers.map(lambda pick: embedder.embed([texts[i] for i in pick])[0], picks)
        for pick, part in zip(picks, parts, strict=True):
            assert part.tobytes() == vectors[pick].tobytes()


def test_compilations_agree_whatever_the_cache_the_hash_seed_and_the_chunk_limit(tmp_path):
    folder = save_model(tmp_path / "model", "modernbert", pooling="cls")
    code = (
        "import sys; from models.test_gpu import TEXTS, load; "
        "load(sys.argv[1], 'bf16', int(sys.argv[2])).embed(TEXTS)[0].tofile(sys.argv[3])"
    )
    results = set()
    for cache, seed, longest in [("a", "1", "384"), ("a", "1", "384"), ("b", "2", "2000")]:
        settings = {
            "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / cache),
            "TRITON_CACHE_DIR": str(tmp_path / cache / "triton"),
            "PYTHONHASHSEED": seed,
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        command = [sys.executable, "-c", code, folder, longest, tmp_path / "vectors"]
        subprocess.run(command, env=os.environ | settings, check=True)
        results.add((tmp_path / "vectors").read_bytes())
    assert len(results) == 1


def test_batching_changes_no_mention(tmp_path):
    extractor = load_extractor(
        identify(save_model(tmp_path, "distilbert", labels=True)),
        backend="transformers",
        precision="bf16",
        device=DEVICE,
        threads=2,
        threshold=0.0,
        schema=DEFAULT_SCHEMA,
    )
    texts = sentences([2000]) + TEXTS[:200]
    together, _ = extractor.extract(texts)
    assert together[0].mentions
    assert extractor.extract(texts[::-1])[0][::-1] == together
    assert [extractor.extract([text])[0][0] for text in texts[:10]] == together[:10]
