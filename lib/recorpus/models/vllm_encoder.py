"""The forward pass of the `vllm` embedding back end."""

import hashlib
import threading
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from recorpus.models import files, vllm_engine
from recorpus.models.devices import cache_folder
from recorpus.models.identity import Model
from recorpus.models.pooling import Pooling, read_pooling

# vLLM is left to pool only where that is picking a token: its mean sums over the whole batch.
_PICKS = {Pooling(("cls",)): "CLS", Pooling(("lasttoken",)): "LAST"}
_NETWORK = {"config.json", "tokenizer.json", "tokenizer_config.json"}
# A decoder's own limit would need more cache than a CPU is given.
_USUAL_CONTEXT = 4096
# Unpooled, a sequence's result is megabytes.
_UNPOOLED_AT_ONCE = 256


class VllmEncoder:
    def __init__(
        self, model: Model, folder: Path, *, precision: str, device: str, longest: int, engines: int
    ) -> None:
        self._pick = _PICKS.get(read_pooling(folder))
        self._task = "embed" if self._pick else "token_embed"
        self._lock = threading.Lock()
        self._llm = vllm_engine.start(
            _bare_network(model, folder),
            precision=precision,
            device=device,
            context=min(model.max_tokens, max(longest, _USUAL_CONTEXT)),
            engines=engines,
            runner="pooling",
            convert="embed",
            # Where a sequence is split would depend on those before it.
            enable_chunked_prefill=False,
            pooler_config={
                "task": self._task,
                "seq_pooling_type": self._pick,
                "use_activation": False,
            },
        )

    def encode(self, sequences: Iterable[list[int]], pooling: Pooling | None) -> list[np.ndarray]:
        assert pooling, "This back end only embeds."
        requests = ({"prompt_token_ids": ids} for ids in sequences)
        vectors: list[np.ndarray] = []
        while batch := list(islice(requests, None if self._pick else _UNPOOLED_AT_ONCE)):
            with self._lock:
                results = self._llm.encode(batch, pooling_task=self._task, use_tqdm=False)
            states = (result.outputs.data.float().numpy() for result in results)
            vectors += states if self._pick else map(pooling.pool, states)
        return vectors


def _bare_network(model: Model, folder: Path) -> Path:
    """Links to the configuration, the tokenizer and the weights alone.

    Given the sentence-transformers files, vLLM would apply their Dense modules before we do.
    """
    name = hashlib.sha256(bytes(folder) + model.digest.encode()).hexdigest()[:32]
    bare = cache_folder() / "networks" / name
    bare.mkdir(parents=True, exist_ok=True)
    names = files.names_in(folder)
    for file in (*_NETWORK.intersection(names), *files.weights(names)):
        with suppress(FileExistsError):
            (bare / file).symlink_to(folder / file)
    return bare
