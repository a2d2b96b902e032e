"""Reads mentions off a token classifier's logits."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from recorpus.models.extraction import Mention
from recorpus.models.findings import splits_word

_TYPES = {
    "per": "person",
    "org": "organisation",
    "organization": "organisation",
    "loc": "location",
    "gpe": "location",
}
_OUTSIDE = "o"
_OPENS, _CLOSES = "bsu", "elsu"
_JOINERS = frozenset("-.&'’")
_SEPARATORS = frozenset("—|•·;")
_FUNCTION_WORDS = frozenset(["a", "an", "and", "at", "for", "in", "of", "on", "the", "to"])
_WRAPPED_LINE = range(60, 101)


@dataclass
class _Word:
    start: int
    end: int
    place: str
    """Where in its entity it lies, under BIO, BIOES or BILOU."""
    type: str
    score: float


def mentions(
    text: str, offsets: Sequence[tuple[int, int]], logits: np.ndarray, labels: Sequence[str]
) -> Iterator[Mention]:
    """A mention's score is the mean of its words'."""
    for group in _groups(text, _words(text, offsets, logits, labels)):
        named = [word for word in group if _is_name(text[word.start : word.end])]
        if named:
            end = group[-1].end if text[group[-1].start] in "+#" else named[-1].end
            score = fmean(word.score for word in group if word.type != _OUTSIDE)
            yield Mention(named[0].start, end, group[0].type, score)


def entity_types(labels: Iterable[str]) -> set[str]:
    """The types that a classifier with these labels can find."""
    return {_parse(label)[1] for label in labels} - {_OUTSIDE}


def _words(
    text: str, offsets: Sequence[tuple[int, int]], logits: np.ndarray, labels: Sequence[str]
) -> list[_Word]:
    """A word takes the label of its first piece, which is the one that models are trained on."""
    tags = [_parse(label) for label in labels]
    best = logits.argmax(axis=1).tolist()
    scores = (1 / np.exp(logits - logits.max(axis=1, keepdims=True)).sum(axis=1)).tolist()
    words: list[_Word] = []
    for (start, end), label, score in zip(offsets, best, scores, strict=True):
        start = end - len(text[start:end].lstrip())
        if words and (start < words[-1].end or splits_word(text, start)):
            words[-1].end = max(words[-1].end, end)
        elif start < end:
            place, kind = tags[label]
            words.append(_Word(start, end, place, kind, score))
    return words


def _parse(label: str) -> tuple[str, str]:
    label = label.lower()
    place, kind = (label[0], label[2:]) if label[1:2] in ("-", "_") else ("i", label)
    return place, _TYPES.get(kind, kind)


def _groups(text: str, words: list[_Word]) -> Iterator[list[_Word]]:
    group: list[_Word] = []
    at = 0
    while at < len(words):
        word = words[at]
        if group and _is_compound(text, group[-1], words[at : at + 2]):
            after = words[at + 1]
            at += 2
            # "Microsoft-backed" mentions Microsoft, but "Ban Ki-moon" is one name.
            if text[after.start].islower() and text[word.start] == "-" and after.type != "person":
                yield group
                group = []
            else:
                group += [word, after]
            continue
        if group and not _continues(text, group, word):
            yield group
            group = []
        if word.type != _OUTSIDE and text[word.start] not in _SEPARATORS:
            group.append(word)
        at += 1
    if group:
        yield group


def _is_compound(text: str, last: _Word, ahead: list[_Word]) -> bool:
    """Models that were trained on "U.S." as one word begin an entity at each of its pieces."""
    if len(ahead) < 2:
        return False
    joiner, after = ahead
    mark, tail = text[joiner.start : joiner.end], text[after.start : after.end]
    if not (last.end == joiner.start and joiner.end == after.start and mark in _JOINERS):
        return False
    if not tail[0].isalnum() or (mark in "'’" and tail.islower()):
        return False
    initials = mark in ".&" and len(tail) == 1 and tail.isupper()
    numbered = mark == "-" and tail[0].isdigit() and text[last.start : last.end].isupper()
    tagged = joiner.type != _OUTSIDE or (mark == "-" and last.type == "person")
    return initials or numbered or (tagged and after.type == last.type)


def _continues(text: str, group: list[_Word], word: _Word) -> bool:
    last = group[-1]
    if word.type == _OUTSIDE or text[word.start] in _SEPARATORS:
        return False
    if word.start == last.end and text[word.start : word.end] in (".", "+", "#"):
        return True
    if word.type != group[0].type or word.place in _OPENS or last.place in _CLOSES:
        return False
    # Most tokenizers drop line ends, so a model joins a heading to the line below it.
    breaks = text.count("\n", last.end, word.start)
    return not breaks or (breaks == 1 and last.end - text.rfind("\n", 0, last.end) in _WRAPPED_LINE)


def _is_name(word: str) -> bool:
    return any(map(str.isalnum, word)) and word not in _FUNCTION_WORDS
