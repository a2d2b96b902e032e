"""Other occurrences of the values found in a document, which models and labels miss."""

import functools
import re
import unicodedata
from collections.abc import Iterator, Sequence

import regex

from recorpus.text.redaction.digits import GAP, candidates, digits
from recorpus.text.redaction.view import ROW_END, Value, View

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]"
_WORD = regex.compile(rf"{_UNSPACED}|[[\p{{L}}\p{{M}}]--{_UNSPACED}]+|\p{{N}}+", regex.V1)
_BETWEEN = re.compile(rf"[^\t\n{ROW_END}]{{0,3}}(?:\n *+)?")
_ACCENT = re.compile("[\u0300-\u036f]")
_AFTER_SURNAME = {"jr", "sr", "ii", "iii", "iv", "phd", "md", "esq", "s"}
_MOST_WORDS = 16
_NUMBER = re.compile(rf"(?<![0-9])[0-9](?:\)?{GAP}?[0-9]){{6,18}}")
_GROUP = re.compile(r"[0-9]+")


def normal_name(name: str) -> str:
    return "".join(map(_folded, _WORD.findall(View(name).text)))


class Names:
    """Looks names up word by word, so that the time does not grow with their number."""

    def __init__(self) -> None:
        self._in_any_case: dict[str, str] = {}
        self._as_written: dict[str, str] = {}
        self._beginnings: set[str] = set()

    def add(self, name: str, type: str) -> None:
        name = View(name).text
        words = _WORD.findall(name)
        if len(words) > _MOST_WORDS:
            return
        self._add(words, type)
        parts = [part for part in name.split() if normal_name(part) not in _AFTER_SURNAME]
        if type == "person" and len(parts) > 1:
            last = parts[0] if parts[0].endswith(",") else parts[-1]
            surname = _WORD.findall(last.removesuffix("'s").removesuffix("’s"))
            self._add(surname, type)
            given = [word for part in parts if part is not last for word in _WORD.findall(part)]
            self._add(surname + given, type)
            self._add(given + surname, type)

    def find(self, text: str) -> Iterator[Value]:
        if not self._beginnings:
            return
        words = list(_WORD.finditer(text))
        done = 0
        for index, first in enumerate(words):
            # Matches may not overlap, or "Jane Doe, Jane Roe" would also hold "Doe, Jane".
            if (
                first.start() >= done
                and _folded(first[0]) in self._beginnings
                and (value := self._longest(text, words[index : index + _MOST_WORDS]))
            ):
                done = value.end
                yield value

    def _longest(self, text: str, words: Sequence[re.Match[str]]) -> Value | None:
        longest, name, start, end = None, "", words[0].start(), words[0].start()
        for word in words:
            name += _folded(word[0])
            if name not in self._beginnings or not _BETWEEN.fullmatch(text, end, word.start()):
                break
            end = word.end()
            if type := self._in_any_case.get(name) or self._as_written.get(text[start:end]):
                longest = Value(start, end, type, name)
        return longest

    def _add(self, words: list[str], type: str) -> None:
        name = ""
        for word in words:
            name += _folded(word)
            self._beginnings.add(name)
        if len(words) > 1 and (len(name) > 3 or not name.isascii()):
            self._in_any_case.setdefault(name, type)
        elif len(words) == 1 and len(name) > 1:
            # In lower case, Brown and Apple are ordinary words.
            for spelling in (words[0], name):
                self._as_written.setdefault(spelling.upper(), type)
                self._as_written.setdefault(spelling.capitalize(), type)
            self._as_written.setdefault(words[0], type)


def numbers(text: str, types: dict[str, str]) -> Iterator[Value]:
    """The numbers whose normal forms are keys of `types`, however they are grouped."""
    for match in candidates(_NUMBER, text) if types else ():
        for group in _GROUP.finditer(text, match.start(), match.end() + 1):
            number = digits(text[match.start() : group.end()])
            for normal in (number, number.lstrip("0"), number.removeprefix("1")):
                if normal in types:
                    start = match.start()
                    start -= text[start - 1 : start] == "(" and ")" in text[start : group.end()]
                    yield Value(start, group.end(), types[normal], normal)


@functools.lru_cache(1 << 14)
def _folded(word: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFKD", word)).casefold()
