"""The hashes that name content and identify stages."""

import hashlib
import json

from blake3 import blake3

KEY_BYTES = 16


def content_hash(data: bytes) -> str:
    """What `b3sum` prints for these bytes."""
    return blake3(data).hexdigest()


def text_hash(text: str) -> str:
    """The key of a text, and of every result computed from it."""
    return blake3(text.encode()).hexdigest(KEY_BYTES)


def input_hash(text_key: str, context: str) -> str:
    """The key of a result computed from a text with some context. Spark computes the same."""
    if not context:
        return text_key
    return hashlib.sha256((text_key + context).encode()).hexdigest()[: 2 * KEY_BYTES]


def fingerprint(*parts: object) -> str:
    """The identity of some JSON values, whatever the order of their keys."""
    return text_hash(json.dumps(parts, sort_keys=True))
