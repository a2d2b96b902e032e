"""Workers as processes on this machine."""

import itertools
import os

from recorpus.errors import UsageError
from recorpus.models.devices import gpu_count
from recorpus.recipe.settings import Workers
from recorpus.workers.pool import Pool
from recorpus.workers.process import ONE_THREAD, Process


class LocalBackend:
    def __init__(self, settings: Workers) -> None:
        self._settings = settings
        self.cpu_pool = Pool(lambda: Process(ONE_THREAD))

    def cpus(self) -> int:
        usable = getattr(os, "sched_getaffinity", None)
        return len(usable(0)) if usable else os.cpu_count() or 1

    def gpus(self) -> int:
        return gpu_count()

    def model_pool(self, device: str) -> Pool:
        """One process for each GPU, or a single one with a thread for each core."""
        if device == "cpu":
            return Pool(Process)
        if not (count := gpu_count()):
            raise UsageError(
                "The settings ask for a GPU, and this machine has none that torch can use. Pass "
                "--set workers.device=cpu, or run on a Ray cluster with GPUs."
            )
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        ids = itertools.cycle(visible.split(",") if visible else map(str, range(count)))
        return Pool(lambda: Process({"CUDA_VISIBLE_DEVICES": next(ids)}))

    def model_threads(self, device: str) -> int:
        return self._settings.cpus or self.cpus()

    def close(self) -> None:
        pass
