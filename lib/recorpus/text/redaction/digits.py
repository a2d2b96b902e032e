"""Numbers as people write them: in groups, and perhaps behind a word that says what they are."""

import re
from collections.abc import Iterator

from recorpus.text.redaction.view import ROW_END

GAP = r"(?: ?[.-]? ?\n {0,8}| ?- ?|\.| {1,2})"
START = r"(?<![0-9A-Za-z])(?<![0-9][.-])"
# ".0" is what a spreadsheet or a data frame adds to a long number.
END = r"(?![0-9A-Za-z])(?!-[0-9]|\.(?!0\b)[0-9])"

_GROUP_END = re.compile(r"[0-9](?=x[0-9]|ext|" + END + ")")
_NOT_DIGIT = re.compile(r"[^0-9]+")
_LINE = re.compile(rf"[^\n{ROW_END}]+")
# A spreadsheet's export may keep the apostrophe that marks a number as text.
_ITEM = re.compile(r"(?:^|[,;] ?| / )'?")
_FILLER = r"(?:[\W_]{1,3}(?:no|nr|num|number|is|was|at|on|me|us|him|her)\b){0,3}(?:[^\w\v]|_){0,6}?"


def digits(text: str) -> str:
    return _NOT_DIGIT.sub("", text)


def candidates(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Matches that may overlap, since a number can stand right before the one that matters."""
    at = 0
    while match := pattern.search(text, at):
        yield match
        at = match.start() + 1


def readings(match: re.Match[str]) -> list[str]:
    """The match up to each place where a number could end, shortest first."""
    text, start = match.string, match.start()
    ends = (end.end() for end in _GROUP_END.finditer(text, start, match.end() + 4))
    found = [text[start:end] for end in ends if end <= match.end()]
    # Lines of numbers are a list, not one number.
    return [written for written in found if written.count("\n") < 2]


class Label:
    """Words that name a type: before a number, above its column, or as its metadata key."""

    def __init__(self, words: str) -> None:
        word = rf"(?:(?<![a-z])|(?-i:(?=[A-Z])))(?:{words})(?:s|_?number|_?no)?(?![a-z])"
        self._word = re.compile(word, re.IGNORECASE)
        self._leading = re.compile(word + _FILLER + r"(?=[0-9(+])", re.IGNORECASE)

    def places(self, text: str, key: str) -> Iterator[int]:
        """Where the numbers start that the label speaks of."""
        if key and self._word.search(key):
            yield from (item.end() for item in _ITEM.finditer(text))
        yield from (match.end() for match in self._leading.finditer(text))
        if "\t" in text:
            yield from self._cells(text)

    def _cells(self, text: str) -> Iterator[int]:
        columns: set[int] = set()
        for line in _LINE.finditer(text):
            cells = line[0].split("\t")
            if len(cells) == 1:
                columns = set()
                continue
            at = line.start()
            for index, cell in enumerate(cells):
                if index in columns:
                    yield from (at + item.end() for item in _ITEM.finditer(cell))
                # Any row may be a header: a title can stand above it, or another table.
                elif self._is_heading(cell):
                    columns.add(index)
                at += len(cell) + 1

    def _is_heading(self, cell: str) -> bool:
        return len(cell) <= 40 and bool(self._word.search(cell)) and len(digits(cell)) < 2
