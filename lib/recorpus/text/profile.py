"""A document's profile: integer counts, and the ratios that are made from them."""

import functools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from recorpus.text import language

RULES = 1
LIBRARIES = ("regex", "zstandard", *language.LIBRARIES)

_BLOCK = 1 << 18
# Vowels become "a" and consonants "k", but for the letters that decide whether an "e" is silent.
_SOUNDS = bytes(
    ord("a" if letter in "aiouy" else letter if letter in "eldt" else "k")
    if letter.isascii() and letter.isalpha()
    else ord(" ")
    for letter in (chr(byte).lower() for byte in range(256))
)
_VOWELS = bytes.maketrans(b"eldtk", b"a    ")
# It starts at the "e" and looks back, because a scan for one letter is several times as quick.
_SILENT_E = re.compile(rb"e(?: (?:(?<=[ktd]e )|(?<=ale ))|d (?:(?<=ked )|(?<=[al]led )))")
# A mark that more text follows, other than the stop of an initial or a title.
_SENTENCE_END = re.compile(
    r"""[.!?…।؟。！？](?:(?<=[。！？])(?=[」』”]?+\s*+\w)"""
    r"""|(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St)\.)(?<!\bMrs\.)["'”’)\]]?+\s++(?![a-z]))"""
)


def profile(text: str) -> dict[str, Any]:
    """Counts and language. A word is a BM25 term, and syllables are estimated as for English."""
    # An idle run imports this module for its RULES, and should not load `regex`.
    from recorpus.text.terms import terms

    words, sentences, syllables = 0, 0, 0
    distinct: set[str] = set()
    for block in _blocks(text):
        found = terms(block)
        words += len(found)
        distinct.update(found)
        sentences += _sentences(block) if found else 0
        syllables += _syllables(block)
    data = text.encode()
    return {
        "characters": len(text),
        "words": words,
        "distinct_words": len(distinct),
        "sentences": sentences,
        "syllables": syllables,
        "bytes": len(data),
        "compressed_bytes": len(_compressor()(data)) if data else 0,
        "language": language.language(text),
    }


def ratios(counts: Mapping[str, Any]) -> dict[str, float | None]:
    """Made with the four basic operations only, which give the same bits on every machine."""
    words, sentences, size = counts["words"], counts["sentences"], counts["bytes"]
    readability = None
    if words and sentences and counts.get("language") == "en":
        readability = 206.835 - 1.015 * words / sentences - 84.6 * counts["syllables"] / words
    return {
        "type_token_ratio": counts["distinct_words"] / words if words else None,
        "readability": readability,
        "compressibility": max(1 - counts["compressed_bytes"] / size, 0.0) if size else None,
    }


def _blocks(text: str) -> Iterator[str]:
    """Whole paragraphs, so that the words of a huge file are never all in memory."""
    start = 0
    while start < len(text):
        end = text.find("\n\n", start + _BLOCK, start + 2 * _BLOCK)
        if end < 0:
            end = text.find("\n", start + 2 * _BLOCK)
        end = len(text) if end < 0 else end
        yield text[start:end]
        start = end


def _sentences(text: str) -> int:
    """A paragraph's end also ends a sentence, since headings and items have no full stop."""
    ends = _SENTENCE_END.findall
    return sum(1 + len(ends(part.rstrip())) for part in text.split("\n\n") if part.strip())


def _syllables(text: str) -> int:
    """Groups of vowels, less the silent "e" of "make" and "walked"."""
    sounds = b" " + text.encode().translate(_SOUNDS) + b" "
    groups = sounds.translate(_VOWELS).count(b" a")
    silent = len(_SILENT_E.findall(sounds))
    only_vowel = sum(map(sounds.count, (b" ke ", b" tke ", b" kke ", b" de ", b" ked ")))
    return groups - silent + only_vowel


@functools.cache
def _compressor() -> Callable[[bytes], bytes]:
    # zlib's output depends on which of its forks Python was built with, and no version says.
    import zstandard

    return zstandard.ZstdCompressor(1).compress
