"""One spelling for text and metadata, whatever program or system wrote the file."""

import math
import re
import unicodedata
from collections.abc import Iterator
from datetime import date, time
from typing import Any

from recorpus.errors import BadContent
from recorpus.formats.document import Document, Section
from recorpus.formats.limits import METADATA_DEPTH, METADATA_VALUES, TOO_DEEP

_SIGN = re.compile(r"\w")
_WIDE_GAP = re.compile(r"\s{2,}|[^\S ]")


def normal_text(text: str) -> str:
    """NFC with LF line ends, and without NULs, byte order marks or lone surrogates."""
    text = text.replace("\0", "")
    # Latin-1 has no character that any of this would change, and copying it is the quickest test.
    if not text.isascii() and _is_beyond_latin1(text):
        try:
            text.encode()
        except UnicodeEncodeError:
            text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
        text = unicodedata.normalize("NFC", text.replace("\ufeff", ""))
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text


def _is_beyond_latin1(text: str) -> bool:
    try:
        text.encode("latin-1")
    except UnicodeEncodeError:
        return True
    return False


def one_line(text: str) -> str:
    return " ".join(text.split())


def unbroken(text: str) -> list[str]:
    """The stretches of a text that stay as they are if it becomes a table's cell."""
    return _WIDE_GAP.split(text)


def normal_document(document: Document) -> Document:
    sections = []
    for section in document.sections:
        text = normal_text(section.text)
        headings = tuple([one_line(normal_text(heading)) for heading in section.headings])
        sheet = section.sheet and normal_text(section.sheet)
        if (text, headings, sheet) != (section.text, section.headings, section.sheet):
            section = Section(text, headings, section.page, section.slide, sheet)
        if text and not text.isspace():
            sections.append(section)
    return Document(
        tuple(sections),
        one_line(normal_text(document.title)),
        _json_value(document.metadata, 0, iter(range(METADATA_VALUES))),
        document.warnings,
        tuple([text for raw in document.hidden if _SIGN.search(text := normal_text(raw).strip())]),
    )


def _json_value(value: object, depth: int, allowance: Iterator[int]) -> Any:
    # YAML aliases let a few lines stand for billions of values.
    if next(allowance, None) is None:
        raise BadContent(f"metadata too large: more than {METADATA_VALUES:,} values")
    if depth > METADATA_DEPTH:
        raise BadContent(f"metadata {TOO_DEEP}")
    match value:
        case str():
            return normal_text(value)
        case dict():
            fields = {normal_text(str(key)): item for key, item in value.items()}
            return {key: _json_value(fields[key], depth + 1, allowance) for key in sorted(fields)}
        case list() | tuple():
            return [_json_value(item, depth + 1, allowance) for item in value]
        case None:
            return None
        case int() if -(2**63) <= value < 2**63:
            return value
        case float() if math.isfinite(value):
            return value
        case date() | time():
            return value.isoformat()
        case set():
            return sorted(normal_text(str(item)) for item in value)
    return str(value)
