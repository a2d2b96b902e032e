"""Starts vLLM so that a request's result does not depend on the other requests."""

import os
from pathlib import Path
from typing import Any

from recorpus.errors import UsageError
from recorpus.models.backends import require_backend
from recorpus.models.encoder import require_device

_DTYPES = {"fp32": "float32", "bf16": "bfloat16", "fp16": "float16"}
# The rest is for the models that run in torch on the same GPU.
_GPU_MEMORY = 0.8


def dtype_for(precision: str) -> str:
    if precision not in _DTYPES:
        raise UsageError(f"The vllm back end has no precision {precision}. Use bf16 or fp32.")
    return _DTYPES[precision]


def start(
    folder: Path, *, precision: str, device: str, context: int, engines: int, **options: Any
) -> Any:
    """`engines` is how many will share the GPU, since each takes its memory when it starts."""
    require_backend("vllm")
    require_device(precision, device)
    os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
    os.environ.setdefault("VLLM_LOGGING_STREAM", "ext://sys.stderr")
    os.environ.setdefault("VLLM_LOGGING_LEVEL", "WARNING")
    # The engine stays on this machine, so it need not look for an outside address.
    os.environ.setdefault("VLLM_HOST_IP", "127.0.0.1")
    # A worker has threads, and a fork would inherit the locks that they hold.
    os.environ.setdefault("VLLM_WORKER_MULTIPROC_METHOD", "spawn")
    if device == "cuda":
        os.environ["VLLM_BATCH_INVARIANT"] = "1"
        options |= {"gpu_memory_utilization": _GPU_MEMORY / engines}
    else:
        # In GB. One request needs little, and by default vLLM takes most of the memory.
        os.environ.setdefault("VLLM_CPU_KVCACHE_SPACE", "2")
        # Only GPUs have a batch-invariant mode, so a CPU takes one whole request at a time.
        options |= {"max_num_seqs": 1, "max_num_batched_tokens": context, "enforce_eager": True}
    from vllm import LLM

    return LLM(
        str(folder),
        dtype=dtype_for(precision),
        max_model_len=context,
        trust_remote_code=False,
        seed=0,
        # After a cached prefix the rest is summed in another order.
        enable_prefix_caching=False,
        **options,
    )
