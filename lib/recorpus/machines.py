"""The processes that do a run's work. A caller that runs often can keep them warm in between."""

from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from types import TracebackType
from typing import Self

from recorpus import cancel
from recorpus.corpus.engine import Engine
from recorpus.recipe.resolve import Recipe
from recorpus.recipe.settings import Corpus, Workers
from recorpus.workers.executor import Executor
from recorpus.workers.warming import warm_models, warm_reader

# The embedded engine keeps a megabyte or two of every job.
VERSIONS_PER_ENGINE = 25


class Machines:
    """Each starts when it is first given work."""

    def __init__(self, *, keep_warm: bool = False) -> None:
        self._keep_warm = keep_warm
        self._executor: Executor | None = None
        self._engine: Engine | None = None
        self._warm_for: Recipe | None = None
        self._versions = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.stop()

    def executor(self, settings: Workers) -> Executor:
        if self._executor and self._executor.settings != settings:
            self._stop_workers()
        self._executor = self._executor or Executor(settings)
        return self._executor

    def engine(self, settings: Corpus, store_uri: str) -> Engine:
        if self._engine and not self._engine.serves(settings, store_uri):
            self._stop_engine()
        self._engine = self._engine or Engine(settings, store_uri)
        return self._engine

    def warm(self, recipe: Recipe, store_uri: str) -> None:
        """Start all that a run of this recipe may need, and wait until its models are loaded."""
        self.engine(recipe.settings.corpus, store_uri).warm()
        executor = self.executor(recipe.settings.workers)
        if self._warm_for == recipe:
            return
        tasks = [executor.on_cpu(warm_reader, recipe)]
        if recipe.models:
            tasks.append(executor.on_model(0, warm_models, recipe, executor.placement))
        while wait(tasks, cancel.CHECK_SECONDS).not_done:
            cancel.check()
        for task in tasks:
            task.result()
        self._warm_for = recipe

    def count_version(self) -> None:
        """For a caller that publishes without end: the engine is replaced now and then."""
        self._versions += 1
        if self._versions % VERSIONS_PER_ENGINE == 0:
            self._stop_engine()

    def rest_workers(self) -> None:
        """Give back GPUs and memory that the rest of this run does not need."""
        if not self._keep_warm:
            self._stop_workers()

    @contextmanager
    def working(self) -> Iterator[None]:
        """If the block fails, no task of it may go on writing to the store."""
        try:
            yield
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self._stop_workers()
        self._stop_engine()

    def _stop_workers(self) -> None:
        if self._executor:
            self._executor.close()
        self._executor = self._warm_for = None

    def _stop_engine(self) -> None:
        if self._engine:
            self._engine.close()
        self._engine = None
