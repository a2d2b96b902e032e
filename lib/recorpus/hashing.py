"""The hashes that name content and identify stages."""

import json

from blake3 import blake3

KEY_BYTES = 16


def content_hash(data: bytes) -> str:
    """What `b3sum` prints for these bytes."""
    return blake3(data).hexdigest()


def text_hash(text: str) -> str:
    """The key of a text, and of every result computed from it."""
    return blake3(text.encode()).hexdigest(KEY_BYTES)


def fingerprint(*parts: object) -> str:
    """The identity of some JSON values, whatever the order of their keys."""
    return text_hash(json.dumps(parts, sort_keys=True))
