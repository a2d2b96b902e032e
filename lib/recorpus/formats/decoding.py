"""Bytes to text."""

import chardet

from recorpus.errors import BadContent
from recorpus.formats.normal import normal_text
from recorpus.formats.signatures import mislabelled


def decode(data: bytes) -> str:
    """The normal text of a file in any encoding in current use."""
    guess = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        max_bytes=len(data) or 1,
    )
    # chardet names no encoding for binary files, nor for text with many control codes, such as
    # a coloured log. Only the latter is free of NULs.
    if not guess["encoding"] and (b"\0" in data or guess["mime_type"] == "application/pdf"):
        raise BadContent(mislabelled(data, "text"))
    return normal_text(data.decode(guess["encoding"] or "utf-8", "replace"))
