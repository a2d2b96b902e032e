"""The processes that do a run's work. A caller that runs often can keep them warm in between."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import Self

from recorpus.corpus.engine import Engine
from recorpus.recipe.settings import Corpus, Workers
from recorpus.workers.executor import Executor


class Machines:
    """Each starts when it is first given work."""

    def __init__(self, *, keep_warm: bool = False) -> None:
        self._keep_warm = keep_warm
        self._executor: Executor | None = None
        self._engine: Engine | None = None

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
        self._executor = None

    def _stop_engine(self) -> None:
        if self._engine:
            self._engine.close()
        self._engine = None
