"""What a kind of sink must be able to do. When to do which is decided in `catch_up`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from recorpus.errors import RecorpusError
from recorpus.recipe.sinks import Sink

MARK = "recorpus"
"""The column that is true in the rows that were delivered. No other row is ever touched."""
_ROWS_AT_ONCE = 1024


class NotOurs(RecorpusError):
    """The sink's name is taken by something that recorpus did not make."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} is there already, and recorpus did not make it. It was not touched. Choose "
            "another name with the sink's `table` setting."
        )


class Target(ABC):
    """One table, made for one delivery and closed after it. Any method may raise."""

    fingerprint: ClassVar[str] = "1"
    """A table that was filled under another is filled anew."""
    normalises: ClassVar[bool] = False
    """Whether vectors come back scaled to length 1."""

    def __init__(self, settings: Sink, notice: Callable[[str], None]) -> None:
        self.settings, self.notice = settings, notice

    @abstractmethod
    def cursor(self) -> str | None:
        """The text last saved with the table, or None if there is no table. May raise `NotOurs`.

        This is called first.
        """

    @abstractmethod
    def save(self, cursor: str) -> None:
        """Keep it with the table, so that a backup has both and a drop takes both."""

    @abstractmethod
    def fill(self, batches: Iterable[pa.RecordBatch], dimensions: int, cursor: str) -> None:
        """Put these rows and this cursor in the place of ours, if any, all at once for readers.

        `dimensions` is 0 when there are no vectors.
        """

    @abstractmethod
    def apply(self, batches: Iterable[pa.RecordBatch]) -> None:
        """Make the changes of a feed, in order. An update or delete may find no row."""

    @abstractmethod
    def count(self) -> int:
        """How many rows are ours."""

    @abstractmethod
    def rows(self) -> Iterator[dict[str, Any]]:
        """Ours, in any order, as they really are. `metadata` may be JSON text or its value."""

    def erase(self) -> None:  # noqa: B027
        """After a purge or new redaction: drop what the database itself keeps of deleted rows."""

    def close(self) -> None:  # noqa: B027
        pass


def plain_rows(batch: pa.RecordBatch) -> Iterator[dict[str, Any]]:
    """Each row as a dict, with its `embedding` as a NumPy array or None."""
    for first in range(0, len(batch), _ROWS_AT_ONCE):
        part = batch.slice(first, _ROWS_AT_ONCE)
        vectors = part["embedding"].to_numpy(zero_copy_only=False)
        for row, vector in zip(part.drop_columns("embedding").to_pylist(), vectors, strict=True):
            yield row | {"embedding": vector if isinstance(vector, np.ndarray) else None}
