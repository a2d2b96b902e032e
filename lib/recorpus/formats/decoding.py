"""Bytes to text."""

import codecs
import re
from contextlib import suppress

import chardet
from chardetng_py import EncodingDetector

from recorpus.errors import BadContent
from recorpus.formats.normal import normal_text
from recorpus.formats.signatures import mislabelled

# With the ISO pages as candidates, short Western text is misread more often. Markup may name one.
_COMMON = chardet.EncodingEra.MODERN_WEB
_IN_MARKUP = _COMMON | chardet.EncodingEra.LEGACY_ISO
_WESTERN = "windows-1252"
# Leads in chardet's confidence: one that is noise, and one that needs no second opinion.
_TIE, _CLEAR = 0.005, 0.1
_SAMPLE = 1 << 14
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")


def decode(data: bytes, declared: str | None = None, is_markup: bool = False) -> str:
    """The normal text of bytes in any common encoding, or in the one that a mail declares."""
    if declared:
        # Mail that says Latin-1 is written in its Windows superset, and read so by every program.
        with suppress(LookupError, ValueError):
            return normal_text(data.decode("cp1252" if declared == "iso-8859-1" else declared))
    # These may be valid as UTF-8, and yet be UTF-16, ISO-2022 or no text at all.
    if not (b"\0" in data or b"\x1b$" in data or data.startswith(b"%PDF-")):
        try:
            return normal_text(data.decode())
        except UnicodeDecodeError:
            if _is_damaged_utf8(data):
                return normal_text(data.decode(errors="replace"))
    return normal_text(data.decode(_guess(data, is_markup), "replace"))


def _is_damaged_utf8(data: bytes) -> bool:
    """Both detectors rule UTF-8 out at its first bad byte, however many good ones there are."""
    text, used = codecs.utf_8_decode(data, "replace", False)
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad + (len(data) - used > 1)
    # In Western text a valid sequence is hardly ever chance. Legacy Chinese is full of them.
    is_western = 16 * (len(text) - len(text.encode(_WESTERN, "ignore")) - bad) < len(text)
    return good >= (max(bad, 1) if is_western else 2 * bad + 1) or data.startswith(codecs.BOM_UTF8)


def _guess(data: bytes, is_markup: bool) -> str:
    ranked = chardet.detect_all(
        data,
        ignore_threshold=True,
        encoding_era=_IN_MARKUP if is_markup else _COMMON,
        prefer_superset=True,
        max_bytes=len(data),
    )
    best = ranked[0]
    # chardet names no encoding for binary files, nor for text with many control codes, such as
    # a coloured log. Only the latter is free of NULs.
    if not best["encoding"] and (b"\0" in data or best["mime_type"] == "application/pdf"):
        raise BadContent(mislabelled(data, "text"))
    # chardet scores letter pairs, and so has little to go on in a few signs or accents.
    for other in ranked[1:]:
        if (other["encoding"] or "").lower() == _WESTERN:
            lead = best["confidence"] - other["confidence"]
            if lead < _TIE or (lead < _CLEAR and _second_opinion(data) == _WESTERN):
                return _WESTERN
    return best["encoding"] or "utf-8"


def _second_opinion(data: bytes) -> str:
    """That of Firefox's detector, which is built for short texts."""
    first = _HIGH_BYTE.search(data)
    start = max(first.start() - 64, 0) if first else 0
    detector = EncodingDetector()
    detector.feed(data[start : start + _SAMPLE], last=start + _SAMPLE >= len(data))
    return str(detector.guess(tld=None, allow_utf8=False)).lower()
