"""Where tasks run. They are the same functions in either place."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeVar

from recorpus.recipe.settings import Workers
from recorpus.workers.pool import Pool

T = TypeVar("T")
_IN_RAY_JOB = "RAY_JOB_CONFIG_JSON_ENV_VAR"

# A further GPU costs a model load and a compilation, so it needs about this much work to pay.
_TOKENS_PER_GPU = 20_000_000
_TOKENS_PER_CPU = 1_000_000


@dataclass(frozen=True)
class Placement:
    """How a model task uses its worker."""

    device: str
    threads: int


class Backend(Protocol):
    cpu_pool: Pool

    def cpus(self) -> int: ...

    def gpus(self) -> int: ...

    def model_pool(self, device: str) -> Pool:
        """`cpu_pool`, if models are to share its workers."""

    def model_threads(self, device: str) -> int: ...

    def close(self) -> None: ...


class Executor:
    """Starts nothing, and imports no Ray, until it is asked for something."""

    def __init__(self, settings: Workers) -> None:
        self.settings = settings
        on_ray = settings.address or {"RAY_ADDRESS", _IN_RAY_JOB} & set(os.environ)
        self.on_ray = settings.executor == "ray" or (settings.executor == "auto" and bool(on_ray))

    @cached_property
    def _backend(self) -> Backend:
        if self.on_ray:
            from recorpus.workers.on_ray import RayBackend

            return RayBackend(self.settings)
        from recorpus.workers.local import LocalBackend

        return LocalBackend(self.settings)

    @cached_property
    def _models(self) -> Pool:
        return self._backend.model_pool(self.placement.device)

    def device(self) -> str:
        if self.settings.device != "auto":
            return self.settings.device
        return "cuda" if self.settings.gpus or self._backend.gpus() else "cpu"

    @cached_property
    def placement(self) -> Placement:
        return Placement(device := self.device(), self._backend.model_threads(device))

    def cpu_workers(self) -> int:
        return self.settings.cpus or self._backend.cpus()

    def model_workers(self, tokens: int) -> int:
        """How many workers this much model work deserves."""
        if self.placement.device == "cpu":
            return self.cpu_workers() if self._models is self._backend.cpu_pool else 1
        most = self.settings.gpus or self._backend.gpus()
        return max(1, min(most, -(-tokens // _TOKENS_PER_GPU)))

    def on_cpu(self, function: Callable[..., T], *args: object) -> Future[T]:
        return self._backend.cpu_pool.submit(self.cpu_workers(), function, *args)

    def on_text(self, tokens: int, function: Callable[..., T], *args: object) -> Future[T]:
        """For a stage with `tokens` of plain work in all, which may not repay a new worker."""
        size = min(self.cpu_workers(), 1 + tokens // _TOKENS_PER_CPU)
        return self._backend.cpu_pool.submit(size, function, *args)

    def on_model(self, tokens: int, function: Callable[..., T], *args: object) -> Future[T]:
        return self._models.submit(self.model_workers(tokens), function, *args)

    def close(self) -> None:
        if models := vars(self).pop("_models", None):
            models.close()
        if backend := vars(self).pop("_backend", None):
            backend.cpu_pool.close()
            backend.close()
