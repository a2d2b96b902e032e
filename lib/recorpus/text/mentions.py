"""An extractor's findings as they are stored, with all that takes the text or Unicode to know."""

import bisect
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from recorpus.models.extraction import Extraction, Mention

RULES = 1

MENTION = pa.struct(
    [
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("type", pa.string()),
        ("score", pa.float32()),
        ("surface", pa.string()),
        ("key", pa.string()),
        ("short_keys", pa.list_(pa.string())),
        ("sentence", pa.int32()),
        ("sentence_start", pa.int32()),
        ("sentence_end", pa.int32()),
    ]
)
"""Offsets count the characters of the chunk. `short_keys` are what a person is called for short."""

RELATION = pa.struct(
    [("head", pa.int32()), ("tail", pa.int32()), ("type", pa.string()), ("score", pa.float32())]
)
"""`head` and `tail` count into the chunk's mentions."""

_PLAIN_MARKS = str.maketrans("‘’‛ʼ“”‐‑‒–—−", "''''\"\"------")
_TRADE_MARKS = re.compile("[™®©℠]")
_INITIALS = re.compile(r"(?<![\w.])[^\W\d_](?:\.[^\W\d_])+\.?(?![\w.])")
_SHORTENING_DOT = re.compile(r"(?<=\w)\.(?= |$)")
_GENERATIONS = frozenset(["jr", "sr", "ii", "iii", "iv"])
_TITLES = frozenset(["mr", "mrs", "ms", "dr", "prof", "sir", "dame", "lord", "lady", "st"])
_ABBREVIATIONS = _TITLES - {"sir", "dame", "lord", "lady"} | frozenset(
    re.findall(
        r"\w+",
        "adm capt col gen gov lt rep rev sen sgt mt ft vs v no fig approx "
        "jan feb aug sept oct nov dec",
    )
)
_CLOSERS = r"""["'”’)\]」』]*+"""
_STOP = re.compile(rf"[.!?…।؟]{_CLOSERS}\s++|[。！？]{_CLOSERS}\s*+|\n\s*+")
_LAST_WORD = re.compile(r"\w+\Z")
_LIST_ITEM = re.compile(r"(?:[-*+•#|]|\d+[.)])+ ")
_WRAPPED_LINE = range(60, 101)


def entity_key(name: str) -> str:
    """Equal for spellings of one name: "U.S." and "US", "The Wall Street Journal" and without."""
    # Trade marks go first, because NFKC would spell them out.
    key = unicodedata.normalize("NFKC", _TRADE_MARKS.sub("", name))
    key = "".join(letter for letter in key if unicodedata.category(letter) != "Cf")
    key = unicodedata.normalize("NFKC", key.casefold()).translate(_PLAIN_MARKS)
    key = _INITIALS.sub(lambda match: match[0].replace(".", ""), " ".join(key.split()))
    key = _SHORTENING_DOT.sub("", key)
    # Before a single word the article tells names apart: The Who are not the WHO.
    return key[4:] if key.startswith("the ") and key.count(" ") > 1 else key


def annotate(text: str, extraction: Extraction) -> dict[str, list[dict[str, Any]]]:
    """Values for the columns `mentions` and `relations`."""
    starts = _sentence_starts(text, extraction.mentions)
    ends = [
        start + len(text[start:end].rstrip())
        for start, end in zip(starts, [*starts[1:], len(text)], strict=True)
    ]
    mentions = []
    for mention in extraction.mentions:
        surface = unicodedata.normalize("NFC", " ".join(text[mention.start : mention.end].split()))
        sentence = bisect.bisect_right(starts, mention.start) - 1
        key = entity_key(surface)
        mentions.append(
            vars(mention)
            | {
                "surface": surface,
                "key": key,
                "short_keys": _short_keys(key) if mention.type == "person" else [],
                "sentence": sentence,
                "sentence_start": starts[sentence],
                "sentence_end": ends[sentence],
            }
        )
    return {"mentions": mentions, "relations": [{**vars(found)} for found in extraction.relations]}


def _short_keys(key: str) -> list[str]:
    """The given name and the endings: "erik", "hag" and "ten hag" for "erik ten hag"."""
    words = key.replace(",", " ").split()
    if len(words) < 2 or words[0] in _TITLES or {"and", "&"} & set(words):
        return []
    if words[-1] in _GENERATIONS:
        words.pop()
    endings = (" ".join(words[-length:]) for length in (1, 2, 3) if length < len(words))
    return sorted(short for short in {words[0], *endings} if len(short) > 1)


def _sentence_starts(text: str, mentions: Sequence[Mention]) -> list[int]:
    """No sentence starts inside a mention."""
    edges = [at for mention in mentions for at in (mention.start, mention.end - 1)]
    return [0] + [
        stop.end()
        for stop in _STOP.finditer(text)
        if stop.end() < len(text)
        and bisect.bisect_left(edges, stop.end()) % 2 == 0
        and _ends_sentence(text, stop)
    ]


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    at, breaks = stop.start(), stop[0].count("\n")
    if breaks > 1 or (breaks and _LIST_ITEM.match(text, stop.end())):
        return True
    if stop[0][0] == "\n":
        line = text[text.rfind("\n", 0, at) + 1 : at]
        wrapped = len(line) in _WRAPPED_LINE or text[stop.end()].islower()
        return not wrapped or "\t" in line or line.startswith(("#", "|"))
    if text[stop.end()].islower():
        return False
    if stop[0] == ". " and (word := _LAST_WORD.search(text, max(0, at - 8), at)):
        initial = len(word[0]) == 1 and word[0].isalpha()
        return not initial and word[0].lower() not in _ABBREVIATIONS
    return True
