"""Shortens the start of every command and worker."""

import atexit
import functools
import gc
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class _NoPandas:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


@functools.cache
def keep_arrow_from_pandas() -> None:
    """Arrow imports pandas for its first array, which takes longer than the rest of an idle run.

    It looks only once, unless it is later asked for a conversion that needs pandas.
    """
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        import pyarrow

        pyarrow.array([])
    finally:
        sys.meta_path.remove(finder)


def collect_seldom() -> None:
    """Imports and listings make many objects and few cycles, and at exit none need be found."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
