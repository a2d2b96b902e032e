"""Finds every value in a document: by pattern, by model, and then as a repeat of either."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from recorpus.text.redaction.emails import emails
from recorpus.text.redaction.fields import Field
from recorpus.text.redaction.identifiers import cards, ibans, ssns
from recorpus.text.redaction.passages import passages
from recorpus.text.redaction.phones import phones
from recorpus.text.redaction.repeats import Names, normal_name, numbers
from recorpus.text.redaction.view import Value, View

Found = Mapping[str, Sequence[tuple[int, int, str]]]

# Where two types claim the same text, the one with the stronger check comes first.
_NUMBERS = {"iban": ibans, "card": cards, "ssn": ssns, "phone": phones}
# Every number has this, and most prose does not, so the slower patterns seldom run.
_MANY_DIGITS = re.compile(r"[0-9](?:[ ().\n/-]{0,12}+[0-9]){5}")
_CELL = re.compile(r"\S(?:[^\t\n]*\S)?")
_WHOLE = re.compile(r"\S(?:.*\S)?", re.DOTALL)


def search(
    fields: Sequence[Field], types: frozenset[str], found: Found | None
) -> dict[Field, list[Value]]:
    """Each field's values, in order and without overlaps."""
    views = {field: View(field.text) for field in fields}
    values: dict[Field, list[Value]] = {}
    names = Names()
    known: dict[str, str] = {}
    for field, view in views.items():
        values[field] = list(map(view.in_original, _by_pattern(view.text, field.key, types)))
        for value in values[field]:
            if value.type in ("card", "ssn", "phone"):
                known.setdefault(value.normal, value.type)
        for value in () if found is None else _by_model(field.text, types, found):
            values[field].append(value)
            names.add(field.text[value.start : value.end], value.type)
    for field, view in views.items():
        values[field] += map(view.in_original, names.find(view.text))
        values[field] += map(view.in_original, numbers(view.text, known))
    return {field: _merged(values[field]) for field in fields}


def _by_pattern(text: str, key: str, types: frozenset[str]) -> Iterator[Value]:
    if "email" in types:
        yield from emails(text, key)
    if _MANY_DIGITS.search(text):
        for type, find in _NUMBERS.items():
            if type in types:
                yield from find(text, key)


def _by_model(text: str, types: frozenset[str], found: Found) -> Iterator[Value]:
    for offset, passage in passages(text):
        # A model may run a name on into the next cell or row, and the table must keep its shape.
        pieces = _CELL if "\t" in passage else _WHOLE
        for start, end, type in found[passage]:
            for piece in pieces.finditer(passage, start, end) if type in types else ():
                name = normal_name(piece[0])
                yield Value(offset + piece.start(), offset + piece.end(), type, name)


def _merged(values: Iterable[Value]) -> list[Value]:
    """Values that overlap become one, so that no part of either is left."""
    merged: list[Value] = []
    for value in sorted(values, key=lambda value: (value.start, -value.end)):
        if not merged or value.start >= merged[-1].end:
            merged.append(value)
        elif value.end > merged[-1].end:
            merged[-1] = merged[-1]._replace(end=value.end)
    return merged
