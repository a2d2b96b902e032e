"""The GPU's code on a CPU, with only the attention kernel and the code generator replaced."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from models.random_models import CONFIGS, reference_rows, save_model, token_ids
from recorpus.errors import RecorpusError, UsageError
from recorpus.models import network, packed
from recorpus.models.packing import Shape
from recorpus.models.pooling import Pooling

SHAPES = (Shape(256, 8, 64), Shape(256, 3, 200))
SEQUENCES = token_ids([5, 64, 1, 150, 33, 60, 65, 200, 17, 64, 64, 2, 3, 40, 90])
EVERY_MODE = Pooling(("cls", "max", "mean", "weightedmean", "lasttoken"), skip=2)


def flash_attention(
    query, key, value, starts, key_starts, longest, longest_key, dropout, causal, debug,
    *, scale=None, window_size_left=None, window_size_right=None, **_,
):  # fmt: skip
    """The CUDA kernel's contract: what it demands, and what it leaves unwritten."""
    assert starts.dtype == torch.int32
    assert query.ndim == 3
    assert query.stride(-1) == key.stride(-1) == value.stride(-1) == 1
    assert not (dropout or causal or debug)
    output = torch.full_like(query, torch.nan)
    for start, end in zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True):
        assert end - start <= longest
        ahead = torch.arange(end - start) - torch.arange(end - start)[:, None]
        mask = None
        if window_size_left is not None:
            mask = (ahead >= -window_size_left) & (ahead <= window_size_right)
        slot = (states[start:end].transpose(0, 1).clone() for states in (query, key, value))
        attended = torch.nn.functional.scaled_dot_product_attention(*slot, mask, scale=scale)
        output[start:end] = attended.transpose(0, 1)
    return output, *(torch.empty(0) for _ in range(4))


@pytest.fixture(autouse=True)
def graphs(monkeypatch):
    """The graphs that the compiler was given. A break in one would be an error."""
    traced = []

    def backend(graph, _inputs):
        traced.append(graph)
        return graph

    def trace(forward, *, dynamic, options):
        assert options.keys() <= set(torch._inductor.list_options())
        return real(forward, dynamic=dynamic, fullgraph=True, backend=backend)

    real = torch.compile
    monkeypatch.setattr(torch, "compile", trace)
    monkeypatch.setattr(packed, "shapes_for", lambda limit: SHAPES)
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("_flash_attention_forward", flash_attention, "CPU")
        yield traced


def load(folder, *, labels=False, longest=64, dtype=torch.float32):
    return packed.load(folder, dtype, "cpu", labels=labels, longest=longest)


@pytest.mark.parametrize("family", CONFIGS)
def test_packed_sequences_give_what_each_gives_alone(family, tmp_path, graphs):
    labels = family == "distilbert"
    save_model(tmp_path, family, labels=labels)
    encoder = load(tmp_path, labels=labels)
    assert len(graphs) == 1
    expected = reference_rows(tmp_path, SEQUENCES, labels=labels)
    for rows, reference in zip(encoder.encode(SEQUENCES, None), expected, strict=True):
        np.testing.assert_allclose(rows, reference, atol=2e-3)
    vectors = np.stack(encoder.encode(SEQUENCES, EVERY_MODE))
    np.testing.assert_allclose(vectors, [EVERY_MODE.pool(rows) for rows in expected], atol=2e-3)

    with ThreadPoolExecutor(2) as callers:
        alone = list(callers.map(lambda ids: encoder.encode([ids], EVERY_MODE)[0], SEQUENCES))
    assert np.stack(alone).tobytes() == vectors.tobytes()
    assert len(graphs) == len(SHAPES)


def test_half_precision_is_pooled_and_returned_in_float32(tmp_path):
    save_model(tmp_path, "bert")
    (vector,) = load(tmp_path, dtype=torch.bfloat16).encode(SEQUENCES[1:2], Pooling())
    assert vector.dtype == np.float32
    np.testing.assert_allclose(
        vector, reference_rows(tmp_path, SEQUENCES[1:2])[0].mean(0), atol=0.1
    )


def test_running_out_of_gpu_memory_says_what_to_do(tmp_path, monkeypatch):
    def exhausted(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    save_model(tmp_path, "bert")
    monkeypatch.setattr(torch, "compile", lambda *_, **__: exhausted)
    with pytest.raises(RecorpusError, match="fewer workers"):
        load(tmp_path)


def test_the_kernel_is_used_only_where_it_exists(monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (9, 0))
    assert all(packed.has_kernel(config, torch.bfloat16) for config in CONFIGS.values())
    assert not packed.has_kernel(CONFIGS["bert"], torch.float32)
    assert not packed.has_kernel({"hidden_size": 312, "num_attention_heads": 12}, torch.bfloat16)

    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (7, 5))
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Tesla T4")
    assert not packed.has_kernel(CONFIGS["bert"], torch.float16)
    with pytest.raises(UsageError, match="Use fp16"):
        network.dtype_for("bf16", "cuda")
