"""Callers need to catch only the project's own errors."""

from collections.abc import Iterator
from contextlib import contextmanager

from recorpus.errors import RecorpusError


@contextmanager
def own_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RecorpusError(str(error)) from error
