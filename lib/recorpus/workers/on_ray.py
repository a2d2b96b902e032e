"""Workers on Ray: tasks for CPU work, and an actor for each GPU."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TypeVar

from recorpus.errors import RecorpusError, UsageError
from recorpus.recipe.settings import Workers
from recorpus.workers.pool import NotReady, Pool
from recorpus.workers.process import WorkerDied
from recorpus.workers.reach import require_listening

try:
    import ray
    from ray.exceptions import RayError, RayTaskError
except ModuleNotFoundError:
    raise UsageError(
        "Workers on Ray need Ray. Install recorpus with its `ray` extra, or pass "
        "--set workers.executor=local."
    ) from None

T = TypeVar("T")

# While one call holds the GPU, the other reads, tokenises and writes.
_CALLS_PER_GPU = 2
_THREADS_PER_GPU = 4
_HEAD_PORT = 6379
_POLL_SECONDS = 0.25
_CENSUS_SECONDS = 1.0


class RayBackend:
    def __init__(self, settings: Workers) -> None:
        self._wait = settings.wait_seconds
        self._connected = not ray.is_initialized()
        if self._connected:
            _connect(settings.address or os.environ.get("RAY_ADDRESS"))
        self._census: tuple[float, dict[str, float]] | None = None
        patience = _Patience("CPU", self._wait)
        self.cpu_pool = Pool(lambda: _Tasks(patience))

    def cpus(self) -> int:
        """More than there are: tasks that wait are what makes a cluster grow."""
        return self._count("CPU") * 5 // 4 + 1

    def gpus(self) -> int:
        return self._count("GPU")

    def model_pool(self, device: str) -> Pool:
        if device == "cpu":
            return self.cpu_pool
        return Pool(lambda: _GpuActor(self._wait), _CALLS_PER_GPU)

    def model_threads(self, device: str) -> int:
        return 1 if device == "cpu" else _THREADS_PER_GPU

    def close(self) -> None:
        if self._connected:
            with _own_sigterm_kept():
                ray.shutdown()

    def _count(self, resource: str) -> int:
        """This is asked for every task, and each fresh answer costs a request to the head."""
        if not self._census or time.monotonic() - self._census[0] > _CENSUS_SECONDS:
            self._census = time.monotonic(), ray.cluster_resources()
        return int(self._census[1].get(resource, 0))


def _connect(address: str | None) -> None:
    if address and "://" in address:
        raise UsageError(
            f"The Ray address {address} is not the head's HOST:PORT. From outside the cluster, "
            "start the run with `ray job submit`."
        )
    if address and address not in ("auto", "local"):
        require_listening("workers.address", address, _HEAD_PORT)
    ray._private.worker.print_to_stdstream = _log_from_ray
    try:
        with redirect_stdout(sys.stderr), _own_sigterm_kept():
            ray.init(
                address, include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR
            )
    except (ConnectionError, ValueError, RuntimeError, RayError) as error:
        raise RecorpusError(f"Cannot connect to Ray: {error}") from error


@contextmanager
def _own_sigterm_kept() -> Iterator[None]:
    """After Ray has connected or disconnected, SIGTERM would end a run in mid-commit."""
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)


def _log_from_ray(data: Any, ignore_prefix: bool) -> None:
    """Ray has no setting that keeps news of a dead worker off standard output, our results."""
    for line in data["lines"]:
        logging.getLogger(__name__).warning("Ray: %s", line.partition(". ")[0])


def _announce_then_call(function: Callable[..., Any], *args: object) -> Iterator[Any]:
    yield None
    yield function(*args)


class _ModelWorker:
    def call(self, function: Callable[..., T], *args: object) -> T:
        return function(*args)


_remote_task: Any = ray.remote(num_cpus=1, max_retries=0)(_announce_then_call)
_remote_worker: Any = ray.remote(num_gpus=1, num_cpus=0)(_ModelWorker)


class _Patience:
    """Runs out when a resource is wanted, and none of it has been at work for a while."""

    def __init__(self, resource: str, seconds: int) -> None:
        self._resource, self._seconds, self._served = resource, seconds, 0.0

    def served(self) -> None:
        self._served = time.monotonic()

    def check(self, asked: float) -> None:
        if time.monotonic() - max(asked, self._served) > self._seconds:
            raise RecorpusError(
                f"Ray provided no {self._resource} within workers.wait_seconds ({self._seconds}). "
                "Check `ray status` and the cluster's limits. Finished work is kept for the next "
                "run."
            )


class _Runner:
    def __init__(self, patience: _Patience) -> None:
        self._patience, self._closed = patience, False

    def _started(self, pending: Any) -> None:
        asked = time.monotonic()
        while not self._poll(pending):
            self._patience.check(asked)

    def _finished(self, pending: Any) -> None:
        self._patience.served()
        while not self._poll(pending):
            self._patience.served()

    def _poll(self, pending: Any) -> bool:
        if self._closed:
            raise WorkerDied("the run is over")
        return bool(ray.wait([pending], timeout=_POLL_SECONDS)[0])


class _Tasks(_Runner):
    """Ray keeps a worker process between tasks, and with it any model that it has loaded."""

    def ready(self) -> None:
        pass

    def call(self, function: Callable[..., T], *args: object) -> T:
        task = _remote_task.options(name=function.__name__).remote(function, *args)
        try:
            self._started(task)
            self._finished(task.completed())
        except (RecorpusError, WorkerDied):
            ray.cancel(task, force=True)
            raise
        with _translated():
            return [ray.get(step) for step in task][-1]  # type: ignore[no-any-return]

    def close(self) -> None:
        self._closed = True


class _GpuActor(_Runner):
    def __init__(self, wait: int) -> None:
        super().__init__(_Patience("GPU", wait))
        self._actor: Any = None
        self._lock = threading.Lock()

    def ready(self) -> None:
        with self._lock:
            if not (self._actor or self._closed):
                self._actor = _remote_worker.options(max_concurrency=_CALLS_PER_GPU).remote()
            actor = self._actor
        self._ask(actor, self._started, int)

    def call(self, function: Callable[..., T], *args: object) -> T:
        actor = self._actor
        try:
            self._ask(actor, self._started, int)
        except WorkerDied:
            raise NotReady from None
        return self._ask(actor, self._finished, function, *args)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._actor:
                ray.kill(self._actor)

    def _ask(
        self, actor: Any, wait: Callable[[Any], None], function: Callable[..., T], *args: object
    ) -> T:
        if not actor:
            raise WorkerDied("its actor is gone")
        try:
            wait(answer := actor.call.remote(function, *args))
            with _translated():
                return ray.get(answer)  # type: ignore[no-any-return]
        except WorkerDied:
            with self._lock:
                if self._actor is actor:
                    self._actor = None
            raise


@contextmanager
def _translated() -> Iterator[None]:
    """A task's own error is raised as it is; any other means that its worker or node is gone."""
    try:
        yield
    except RayTaskError as error:
        raise error.cause from error
    except RayError as error:
        raise WorkerDied(str(error).splitlines()[0].rstrip(".")) from error
