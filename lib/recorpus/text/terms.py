"""The terms that BM25 counts, for chunks and queries alike."""

import functools
import re
import unicodedata

import regex

# These scripts put no space between words, or join particles to them.
_UNSPACED = (
    r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰﾞﾟ]&&\w]"
)
_WORD = regex.compile(
    rf"({_UNSPACED}+)|[[\p{{L}}\p{{N}}_]--{_UNSPACED}][[\p{{L}}\p{{N}}\p{{M}}_]--{_UNSPACED}]*",
    regex.V1,
)
# Dashes, quotation marks and spaces, which are all that much text has beyond ASCII.
_TYPOGRAPHY = re.compile("[\xa0\u2000-\u206f]")
# Translating and splitting is several times as fast as matching words.
_SPACED = bytes(b if b > 0x7F or chr(b).isalnum() or chr(b) == "_" else 0x20 for b in range(256))
_LOWERED = _SPACED.lower()
_LONGEST_CACHED = 40


def terms(text: str) -> list[str]:
    """Lower-cased words. An unspaced script gives each character and each neighbouring pair."""
    if not text.isascii():
        text = _TYPOGRAPHY.sub(" ", unicodedata.normalize("NFC", text))
    if text.isascii():
        return _pieces(text, _LOWERED)
    found = []
    for piece in _pieces(text, _SPACED):
        if piece.isascii():
            found.append(piece.lower())
        else:
            found += _words(piece) if len(piece) > _LONGEST_CACHED else _cached_words(piece)
    return found


def _pieces(text: str, table: bytes) -> list[str]:
    return text.encode(errors="replace").translate(table).decode().split()


def _words(piece: str) -> list[str]:
    found: list[str] = []
    for match in _WORD.finditer(piece):
        # Folded after the split: before it, "™" would turn into letters and join its word.
        word = unicodedata.normalize("NFKC", match[0]).lower()
        if match[1]:
            found += word
            found += (word[i : i + 2] for i in range(len(word) - 1))
        else:
            found.append(word)
    return found


_cached_words = functools.lru_cache(2**16)(_words)
