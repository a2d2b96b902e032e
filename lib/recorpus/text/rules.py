"""What decides this package's output. Raise a number when its module's output changes."""

import functools
import unicodedata
from importlib.metadata import version

from recorpus.text import flags, profile, redaction

CHUNKING = 1
TERMS = 1


def chunking() -> object:
    """A chunk's flags and a document's profile are made along with the chunks."""
    return CHUNKING, flags.RULES, profile.RULES, _versions(*profile.LIBRARIES)


def terms() -> object:
    return TERMS, _versions("regex")


def redacting() -> object:
    return redaction.RULES, _versions(*redaction.LIBRARIES)


@functools.cache
def _versions(*libraries: str) -> list[str]:
    """Unicode's is among them, as character classes and case rules grow with each release."""
    return [unicodedata.unidata_version, *map(version, libraries)]
