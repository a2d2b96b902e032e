"""A model as transformers builds it, for GPUs and for architectures with no graph of their own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from recorpus.errors import RecorpusError, UsageError
from recorpus.models.encoder import Forward

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def dtype_for(precision: str, device: str) -> torch.dtype:
    """Most CPUs only emulate 16-bit floats, so they compute those precisions in fp32."""
    if device == "cpu":
        return torch.float32
    if precision == "bf16" and not is_ampere_or_later():
        raise UsageError(f"This GPU ({torch.cuda.get_device_name()}) has no bf16. Use fp16.")
    return _DTYPES[precision]


def is_ampere_or_later() -> bool:
    return torch.cuda.get_device_capability() >= (8, 0)


def load_network(
    folder: Path, dtype: torch.dtype, device: str, *, labels: bool, attention: str | None = None
) -> Any:
    """The first of its outputs is the logits with `labels`, and else the last hidden states."""
    kind: Any = transformers.AutoModelForTokenClassification if labels else transformers.AutoModel
    with loading(folder):
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if not labels and type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING:
            kind = transformers.AutoModelForTextEncoding
        network, report = kind.from_pretrained(
            folder,
            dtype=dtype,
            attn_implementation=attention,
            trust_remote_code=False,
            local_files_only=True,
            output_loading_info=True,
        )
    # transformers fills in missing weights at random, and differently each time.
    if missing := sorted(name for name in report["missing_keys"] if "pooler" not in name):
        raise UsageError(f"The model in {folder} has no weights for {missing[0]}.")
    with enough_memory():
        return network.to(device).eval()


def plain_forward(folder: Path, dtype: torch.dtype, device: str, *, labels: bool) -> Forward:
    network = load_network(folder, dtype, device, labels=labels)

    def forward(ids: np.ndarray) -> np.ndarray:
        with on_this_thread():
            output: torch.Tensor = network(input_ids=torch.from_numpy(ids)[None].to(device))[0]
            return output[0].float().cpu().numpy()

    return forward


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Silences the report of heads that a checkpoint has and we leave out."""
    logging: Any = transformers.logging
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # Each architecture and weights format has errors of its own.
        reason = str(error).partition("\n")[0]
        raise UsageError(f"Cannot load the model in {folder}: {reason}") from error


@contextmanager
def on_this_thread() -> Iterator[None]:
    """Inference on one core: a product that is split between threads is summed in another order."""
    if torch.get_num_threads() != 1:
        torch.set_num_threads(1)
    with torch.inference_mode(), enough_memory():
        yield


@contextmanager
def enough_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise RecorpusError(
            "The GPU ran out of memory. Stop other programs that use it, put fewer workers on "
            "each GPU, or choose a smaller model."
        ) from error
