"""The forward pass on a GPU: packed, of fixed shape, and compiled."""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface

from recorpus.models.identity import first_position
from recorpus.models.network import is_ampere_or_later, load_network, on_this_thread
from recorpus.models.packing import Pack, Shape, packs, shape_of, shapes_for
from recorpus.models.pooling import Pooling

_ATTENTION = "recorpus_packed"
# Otherwise the compiler times candidate kernels and paddings, and the winners decide the bits.
_COMPILER_OPTIONS: dict[str, Any] = {"deterministic": True, "shape_padding": False}
# Past its limit of shapes and models, the compiler would silently run eagerly, with other bits.
_NEVER_EAGER = {"recompile_limit": 256, "fail_on_recompile_limit_hit": True}
_PACKS_IN_FLIGHT = 6
# The compiler is not thread-safe, and compiles again for a thread whose settings differ.
_LAUNCHER = ThreadPoolExecutor(1, thread_name_prefix="gpu")


@dataclass(frozen=True)
class _Launched:
    pack: Pack
    output: torch.Tensor
    done: Any
    """Until this event has passed, the output is still being copied from the GPU."""


class PackedEncoder:
    """While the GPU works on one pack, the caller's thread tokenises and packs the next."""

    def __init__(self, network: Any, shapes: tuple[Shape, ...]) -> None:
        self._shapes = shapes
        self._device: torch.device = network.device
        start = first_position(network.config.to_dict())
        typed = network.config.model_type not in ("distilbert", "modernbert")

        def forward(
            ids: torch.Tensor, positions: torch.Tensor, offsets: torch.Tensor, longest: int
        ) -> Any:
            types = {"token_type_ids": torch.zeros_like(ids)[None]} if typed else {}
            return network(
                input_ids=ids[None],
                position_ids=positions[None] + start,
                cu_seq_lens_q=offsets,
                max_length_q=longest,
                **types,
            )[0][0]

        self._forward = torch.compile(forward, dynamic=False, options=_COMPILER_OPTIONS)

    def encode(self, sequences: Iterable[list[int]], pooling: Pooling | None) -> list[np.ndarray]:
        results: dict[int, np.ndarray] = {}
        flying: deque[Future[_Launched]] = deque()
        for pack in packs(sequences, self._shapes):
            flying.append(_LAUNCHER.submit(self._launch, pack, pooling))
            if len(flying) == _PACKS_IN_FLIGHT:
                results |= _collect(flying.popleft().result(), pooling)
        for launch in flying:
            results |= _collect(launch.result(), pooling)
        return [results[index] for index in range(len(results))]

    def _launch(self, pack: Pack, pooling: Pooling | None) -> _Launched:
        """Queues a pack's work and the copy of its results, and waits for neither."""
        with on_this_thread(), torch._dynamo.config.patch(_NEVER_EAGER):
            ids, positions, offsets = map(self._send, (pack.ids, pack.positions, pack.offsets))
            output = self._forward(ids, positions, offsets, pack.shape.longest)
            if pooling:
                shares = {mode: self._send(_shares(pack, pooling, mode)) for mode in pooling.modes}
                output = torch.cat([_pool(output, m, shares[m], offsets) for m in pooling.modes], 1)
            output = output.float().to("cpu", non_blocking=True)
            done = torch.cuda.current_stream(self._device).record_event() if ids.is_cuda else None
        return _Launched(pack, output, done)

    def _send(self, array: np.ndarray) -> torch.Tensor:
        tensor = torch.from_numpy(array)
        # A copy from memory that is not pinned waits for the kernels that are queued.
        staged = tensor.pin_memory() if self._device.type == "cuda" else tensor
        return staged.to(self._device, non_blocking=True)


def has_kernel(config: dict[str, Any], dtype: torch.dtype) -> bool:
    """Whether flash attention takes this model, at this precision, on this GPU."""
    heads = config.get("num_attention_heads") or config["n_heads"]
    width = (config.get("hidden_size") or config["dim"]) // heads
    return dtype != torch.float32 and width % 8 == 0 and width <= 256 and is_ampere_or_later()


def load(
    folder: Path, dtype: torch.dtype, device: str, *, labels: bool, longest: int
) -> PackedEncoder:
    AttentionInterface.register(_ATTENTION, _attention)
    network = load_network(folder, dtype, device, labels=labels, attention=_ATTENTION)
    config = network.config.to_dict()
    shapes = shapes_for(config["max_position_embeddings"] - first_position(config))
    encoder = PackedEncoder(network, shapes)
    needed = shapes[: shapes.index(shape_of(longest, shapes)) + 1]
    encoder.encode([[0] * shape.longest for shape in needed], Pooling())
    return encoder


def _attention(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    cu_seq_lens_q: torch.Tensor,
    max_length_q: int,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """Attention within each slot. transformers gives [1, heads, tokens, width]."""
    query, key, value = (states[0].transpose(0, 1) for states in (query, key, value))
    # transformers counts the token itself in the window, and the kernel does not.
    reach = sliding_window - 1 if sliding_window else None
    output = torch.ops.aten._flash_attention_forward(
        query,
        key,
        value,
        cum_seq_q=cu_seq_lens_q,
        cum_seq_k=cu_seq_lens_q,
        max_q=max_length_q,
        max_k=max_length_q,
        dropout_p=0.0,
        is_causal=False,
        return_debug_mask=False,
        scale=scaling,
        window_size_left=reach,
        window_size_right=reach,
    )[0]
    return output[None], None


def _shares(pack: Pack, pooling: Pooling, mode: str) -> np.ndarray:
    shares = np.concatenate([pooling.shares(mode, length) for length in pack.lengths])
    return np.pad(shares, (0, pack.shape.tokens - len(shares)))[:, None]


def _pool(
    states: torch.Tensor, mode: str, shares: torch.Tensor, offsets: torch.Tensor
) -> torch.Tensor:
    """A slot is summed token by token in order, wherever it lies. Scattering would use atomics."""
    if mode == "max":
        terms, reduction = torch.where(shares > 0, states.float(), -torch.inf), "max"
    else:
        terms, reduction = states * shares, "sum"
    return torch.segment_reduce(terms, reduction, offsets=offsets.long(), unsafe=True)


def _collect(launched: _Launched, pooling: Pooling | None) -> dict[int, np.ndarray]:
    if launched.done is not None:
        launched.done.synchronize()
    pack, output = launched.pack, launched.output.numpy()
    rows = output if pooling else np.split(output, np.cumsum(pack.lengths))
    # Copies let the pinned buffer go back to its pool.
    return {index: row.copy() for index, row in zip(pack.members, rows, strict=False)}
