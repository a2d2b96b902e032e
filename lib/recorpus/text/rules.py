"""What decides this package's output. Raise a number when its module's output changes."""

import functools
import unicodedata
from importlib.metadata import version

CHUNKING = 1
TERMS = 1


@functools.cache
def _unicode() -> tuple[str, str]:
    """Character classes and case rules come from these two, and grow with each release."""
    return unicodedata.unidata_version, version("regex")


def chunking() -> object:
    return CHUNKING, _unicode()


def terms() -> object:
    return TERMS, _unicode()
