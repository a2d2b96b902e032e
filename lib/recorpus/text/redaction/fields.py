"""The texts that a document holds, and the document with values in them replaced."""

import bisect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from recorpus.formats.document import Document
from recorpus.text.flags import hidden_spans
from recorpus.text.redaction.view import Value

Marker = Callable[[str, str], str]


class Field(NamedTuple):
    text: str
    key: str = ""
    """The metadata keys that it stands under, which may say what it is."""


def fields(document: Document) -> list[Field]:
    seen: dict[Field, None] = {}

    def note(field: Field) -> str:
        seen[field] = None
        return field.text

    _mapped(document, note)
    return list(seen)


def rewritten(
    document: Document, values: Mapping[Field, Sequence[Value]], marker: Marker
) -> Document:
    if not any(values.values()) and not document.hidden:
        return document

    def change(field: Field) -> str:
        parts: list[str] = []
        done = 0
        for value in values[field]:
            parts += field.text[done : value.start], marker(value.type, value.normal)
            done = value.end
        return "".join(parts) + field.text[done:]

    changed = _mapped(document, change)
    text = "".join([section.text for section in changed.sections])
    hidden = tuple(text[start:end] for start, end in _moved_hidden(document, values, marker))
    return replace(changed, hidden=hidden)


def _mapped(document: Document, change: Callable[[Field], str]) -> Document:
    """The one walk over a document, so that what is searched and what is replaced cannot differ."""
    sections = tuple(
        replace(
            section,
            text=change(Field(section.text)),
            headings=tuple(change(Field(heading)) for heading in section.headings),
            sheet=section.sheet and change(Field(section.sheet)),
        )
        for section in document.sections
    )
    title = change(Field(document.title))
    metadata = _mapped_value(document.metadata, "", change)
    return replace(document, sections=sections, title=title, metadata=metadata)


def _mapped_value(value: Any, key: str, change: Callable[[Field], str]) -> Any:
    match value:
        case dict():
            changed: dict[str, Any] = {}
            uses: dict[str, int] = {}
            for name, item in value.items():
                new = base = change(Field(name))
                # Two keys may become the same marker, and neither value may be lost.
                while new in changed or (new != name and new in value):
                    uses[base] = uses.get(base, 1) + 1
                    new = f"{base} {uses[base]}"
                changed[new] = _mapped_value(item, f"{key} {name}"[-80:], change)
            return dict(sorted(changed.items()))
        case list():
            return [_mapped_value(item, key, change) for item in value]
        case str():
            return change(Field(value, key))
        case int() | float() if abs(value) >= 1_000_000 and value == int(value):
            written = str(int(value))
            return value if (new := change(Field(written, key))) == written else new
    return value


def _moved_hidden(
    document: Document, values: Mapping[Field, Sequence[Value]], marker: Marker
) -> list[tuple[int, int]]:
    """The hidden spans in the new text. One that cuts through a value takes in its marker."""
    spans = hidden_spans(document)
    starts, ends, growth, offset = [], [], [0], 0
    for section in document.sections if spans else ():
        for value in values[Field(section.text)]:
            starts.append(offset + value.start)
            ends.append(offset + value.end)
            size = len(marker(value.type, value.normal))
            growth.append(growth[-1] + size - (value.end - value.start))
        offset += len(section.text)
    moved = []
    for start, end in spans:
        first, beyond = bisect.bisect_right(ends, start), bisect.bisect_left(starts, end)
        if first < beyond:
            start, end = min(start, starts[first]), max(end, ends[beyond - 1])
        moved.append((start + growth[first], end + growth[beyond]))
    return moved
