"""The terms that BM25 counts, for chunks and queries alike."""

import re
import unicodedata

import regex

_ASCII_WORD = re.compile(r"\w+", re.ASCII)
# These scripts put no space between words, or join particles to them.
_UNSPACED = (
    r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰﾞﾟ]&&\w]"
)
_WORD = regex.compile(
    rf"({_UNSPACED}+)|[[\p{{L}}\p{{N}}_]--{_UNSPACED}][[\p{{L}}\p{{N}}\p{{M}}_]--{_UNSPACED}]*",
    regex.V1,
)
_PIECE = re.compile(r"[\w\x80-\U0010ffff]+", re.ASCII)


def terms(text: str) -> list[str]:
    """Lower-cased words. An unspaced script gives each character and each neighbouring pair."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    found = []
    for piece in _PIECE.findall(unicodedata.normalize("NFC", text)):
        if piece.isascii():
            found.append(piece.lower())
            continue
        for match in _WORD.finditer(piece):
            # Folded after the split: before it, "™" would turn into letters and join its word.
            word = unicodedata.normalize("NFKC", match[0]).lower()
            if match[1]:
                found += word
                found += (word[i : i + 2] for i in range(len(word) - 1))
            else:
                found.append(word)
    return found
