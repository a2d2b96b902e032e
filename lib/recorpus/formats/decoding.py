"""Bytes to text."""

from contextlib import suppress

import chardet

from recorpus.errors import BadContent
from recorpus.formats.normal import normal_text
from recorpus.formats.signatures import mislabelled

# With the ISO pages as candidates, short Western text is misread more often. Markup may name one.
_COMMON = chardet.EncodingEra.MODERN_WEB
_IN_MARKUP = _COMMON | chardet.EncodingEra.LEGACY_ISO


def decode(data: bytes, declared: str | None = None, is_markup: bool = False) -> str:
    """The normal text of bytes in any common encoding, or in the one that a mail declares."""
    if declared:
        # Mail that says Latin-1 is written in its Windows superset, and read so by every program.
        with suppress(LookupError, ValueError):
            return normal_text(data.decode("cp1252" if declared == "iso-8859-1" else declared))
    guess = chardet.detect(
        data,
        encoding_era=_IN_MARKUP if is_markup else _COMMON,
        prefer_superset=True,
        max_bytes=len(data) or 1,
    )
    # chardet names no encoding for binary files, nor for text with many control codes, such as
    # a coloured log. Only the latter is free of NULs.
    if not guess["encoding"] and (b"\0" in data or guess["mime_type"] == "application/pdf"):
        raise BadContent(mislabelled(data, "text"))
    return normal_text(data.decode(guess["encoding"] or "utf-8", "replace"))
