"""A document's own properties, under the names that all formats use."""

import re
from collections.abc import Iterable

from recorpus.formats.markup import Element, local_name

_NAMES = {
    "category": "category",
    "created": "created",
    "creation-date": "created",
    "creator": "author",
    "date": "modified",
    "description": "description",
    "keyword": "keywords",
    "keywords": "keywords",
    "language": "language",
    "modified": "modified",
    "subject": "subject",
    "title": "title",
}
_STAND_IN = re.compile(
    r"\(?(untitled|anonymous|unspecified)\)?|powerpoint.presentation|(document|presentation)\d+"
    r"|microsoft \w+ - .*|[^/]*\.(docx?|dvi|indd|jpg|pdf|pptx?|xlsx?)",
    re.IGNORECASE,
)


def is_meant(value: str) -> bool:
    """False for what programs and printer drivers write when nobody filled a property in."""
    return bool(value) and not _STAND_IN.fullmatch(value)


def read_properties(fields: Iterable[Element]) -> dict[str, str]:
    """The Dublin Core fields of an Office or OpenDocument file."""
    return {
        name: value
        for field in fields
        if (name := _NAMES.get(local_name(field))) and is_meant(value := (field.text or "").strip())
    }
