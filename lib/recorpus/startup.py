"""Shortens the start of every command and worker."""

import functools
import sys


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
