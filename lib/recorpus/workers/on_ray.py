"""Workers on Ray: tasks for CPU work, and an actor for each GPU."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, TypeVar

from recorpus.errors import RecorpusError, UsageError
from recorpus.recipe.settings import Workers
from recorpus.workers.pool import Pool
from recorpus.workers.process import WorkerDied

try:
    import ray
    from ray.exceptions import GetTimeoutError, RayError, RayTaskError
except ModuleNotFoundError:
    raise UsageError(
        "Workers on Ray need Ray. Install recorpus with its `ray` extra, or pass "
        "--set workers.executor=local."
    ) from None

T = TypeVar("T")

# While one call holds the GPU, the other reads, tokenises and writes.
_CALLS_PER_GPU = 2
_THREADS_PER_GPU = 4


class RayBackend:
    def __init__(self, settings: Workers) -> None:
        self._wait = settings.wait_seconds
        self._connected = not ray.is_initialized()
        if self._connected:
            try:
                with redirect_stdout(sys.stderr):
                    ray.init(
                        settings.address,
                        include_dashboard=False,
                        log_to_driver=False,
                        logging_level=logging.ERROR,
                    )
            except (ConnectionError, ValueError) as error:
                raise RecorpusError(f"Cannot connect to Ray: {error}") from error
        self.cpu_pool = Pool(lambda: _Tasks(self._wait))

    def cpus(self) -> int:
        """One more than there are: a task that waits is what makes a cluster grow."""
        return int(ray.cluster_resources().get("CPU", 0)) + 1

    def gpus(self) -> int:
        return int(ray.cluster_resources().get("GPU", 0))

    def model_pool(self, device: str) -> Pool:
        if device == "cpu":
            return self.cpu_pool
        return Pool(lambda: _GpuActor(self._wait), _CALLS_PER_GPU)

    def model_threads(self, device: str) -> int:
        return 1 if device == "cpu" else _THREADS_PER_GPU

    def close(self) -> None:
        if self._connected:
            ray.shutdown()


def _announce_then_call(function: Callable[..., Any], *args: object) -> Iterator[Any]:
    yield None
    yield function(*args)


class _Caller:
    def call(self, function: Callable[..., T], *args: object) -> T:
        return function(*args)


_remote_task: Any = ray.remote(num_cpus=1, max_retries=0)(_announce_then_call)
_remote_caller: Any = ray.remote(num_gpus=1, num_cpus=0)(_Caller)


class _Tasks:
    """Ray keeps a worker process between tasks, and with it any model that it has loaded."""

    def __init__(self, wait: int) -> None:
        self._wait = wait
        self._running: Any = None

    def ready(self) -> None:
        pass

    def call(self, function: Callable[..., T], *args: object) -> T:
        self._running = task = _remote_task.remote(function, *args)
        try:
            if not ray.wait([task], timeout=self._wait)[0]:
                raise _never_came("CPU", self._wait)
            with _translated():
                return [ray.get(step) for step in task][-1]  # type: ignore[no-any-return]
        finally:
            self._running = None

    def close(self) -> None:
        if task := self._running:
            with suppress(RayError):
                ray.cancel(task, force=True)


class _GpuActor:
    def __init__(self, wait: int) -> None:
        self._wait = wait
        self._actor: Any = None
        self._lock = threading.Lock()

    def ready(self) -> Any:
        with self._lock:
            self._actor = actor = (
                self._actor or _remote_caller.options(max_concurrency=_CALLS_PER_GPU).remote()
            )
        with self._replaced_if_dead(actor):
            try:
                ray.get(actor.call.remote(int), timeout=self._wait)
            except GetTimeoutError:
                raise _never_came("GPU", self._wait) from None
        return actor

    def call(self, function: Callable[..., T], *args: object) -> T:
        actor = self.ready()
        with self._replaced_if_dead(actor):
            return ray.get(actor.call.remote(function, *args))  # type: ignore[no-any-return]

    def close(self) -> None:
        if self._actor:
            ray.kill(self._actor)

    @contextmanager
    def _replaced_if_dead(self, actor: Any) -> Iterator[None]:
        try:
            with _translated():
                yield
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
        raise WorkerDied(str(error).splitlines()[0]) from error


def _never_came(resource: str, wait: int) -> RecorpusError:
    return RecorpusError(
        f"Ray provided no {resource} within workers.wait_seconds ({wait}). Check `ray status` and "
        "the cluster's limits. Finished work is kept for the next run."
    )
