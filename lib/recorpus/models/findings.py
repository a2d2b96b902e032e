"""Turns a model's raw spans into an extraction: whole words, no stray punctuation, no overlaps."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from recorpus.models.extraction import Extraction, Mention, Relation
from recorpus.models.tokens import CJK
from recorpus.models.windows import Window

_UNSPACED = re.compile(f"[{CJK}\u0e00-\u0e7f]")
_POSSESSIVE = re.compile(r"['’]s$")
_INITIALS = re.compile(r"(?:^|\W)[^\W\d]\.[^\W\d]$")
_BRACKETS = {"(": ")", "[": "]", "“": "”"}


@dataclass(frozen=True)
class Link:
    """A relation between two ranges of characters."""

    head: Window
    tail: Window
    type: str
    score: float


@dataclass(frozen=True)
class Findings:
    """What a model found in one window, with offsets from the window's start."""

    mentions: list[Mention]
    links: list[Link]


def splits_word(text: str, at: int) -> bool:
    """Whether an offset lies inside a word. Scripts without spaces may be divided anywhere."""
    if not 0 < at < len(text):
        return False
    # A mark is part of a word only if it sits on a letter, which one on an emoji does not.
    base = at - 1
    while base and _is_letter(text[base]) and not text[base].isalnum():
        base -= 1
    inside = text[base].isalnum() and _is_letter(text[at])
    return inside and not _UNSPACED.search(text[base] + text[at])


def assemble(
    text: str, found: Iterable[Mention], links: Iterable[Link], threshold: float
) -> Extraction:
    """Of overlapping mentions the surest stays. A link needs a mention at both ends."""
    tidied = (_tidy(text, mention) for mention in found if mention.score >= threshold)
    ranked = sorted(filter(None, tidied), key=lambda m: (-m.score, m.start, -m.end, m.type))
    taken = bytearray(len(text))
    mentions = []
    for mention in ranked:
        if not any(taken[mention.start : mention.end]):
            taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
            mentions.append(mention)
    mentions.sort(key=lambda mention: mention.start)

    scores: dict[tuple[int, int, str], float] = {}
    for link in links:
        head, tail = _most_covered(mentions, link.head), _most_covered(mentions, link.tail)
        if link.score >= threshold and head is not None and tail is not None and head != tail:
            key = (head, tail, link.type.lower())
            scores[key] = max(scores.get(key, 0.0), _storable(link.score))
    relations = (Relation(*key, score) for key, score in sorted(scores.items()))
    return Extraction(tuple(mentions), tuple(relations))


def assemble_windows(
    text: str, windows: list[Window], found: Iterator[Findings], threshold: float
) -> Extraction:
    """Takes the next of `found` for each window."""
    mentions, links = [], []
    for window in windows:
        findings, shift = next(found), window.start
        passage = text[window.start : window.end]
        # A name at a cut may be part of a longer one, which the neighbouring window has whole.
        first = len(passage) - len(passage.lstrip()) if window != windows[0] else -1
        last = len(passage.rstrip()) if window != windows[-1] else math.inf
        mentions += [
            replace(mention, start=mention.start + shift, end=mention.end + shift)
            for mention in findings.mentions
            if first < mention.start and mention.end < last
        ]
        for link in findings.links:
            head, tail = (Window(s.start + shift, s.end + shift) for s in (link.head, link.tail))
            links.append(replace(link, head=head, tail=tail))
    return assemble(text, mentions, links, threshold)


def _tidy(text: str, mention: Mention) -> Mention | None:
    start, end = _trim(text, mention.start, min(mention.end, len(text)))
    if start >= end:
        return None
    while splits_word(text, start):
        start -= 1
    while splits_word(text, end):
        end += 1
    for opening, closing in _BRACKETS.items():
        name = text[start:end]
        if name.count(opening) > name.count(closing):
            if text.startswith(closing, end):
                end += 1
            else:
                start, end = _trim(text, start, start + name.rindex(opening))
        elif name.count(opening) < name.count(closing):
            start, end = _trim(text, start, start + name.rindex(closing))
    if _POSSESSIVE.search(text, start, end):
        start, end = _trim(text, start, end - 2)
    if text.startswith(".", end) and _INITIALS.search(text[start:end]):
        end += 1
    # As in C++ and Disney+.
    while end < mention.end and text.startswith(("+", "#"), end):
        end += 1
    if end - start < 2 and not _UNSPACED.match(text, start, end) and not text[start:end].isupper():
        return None
    return replace(
        mention, start=start, end=end, type=mention.type.lower(), score=_storable(mention.score)
    )


def _trim(text: str, start: int, end: int) -> tuple[int, int]:
    while start < end and not text[start].isalnum():
        start += 1
    while start < end and not _is_letter(text[end - 1]):
        end -= 1
    return start, end


def _is_letter(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character) in ("Mn", "Mc")


def _most_covered(mentions: list[Mention], span: Window) -> int | None:
    shared = [min(m.end, span.end) - max(m.start, span.start) for m in mentions]
    return shared.index(max(shared)) if max(shared, default=0) > 0 else None


def _storable(score: float) -> float:
    """A score that a float32 column gives back unchanged."""
    return float(np.float32(score))
