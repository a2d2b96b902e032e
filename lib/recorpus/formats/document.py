"""What every parser returns."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Section:
    """A stretch of text with one place to cite.

    Paragraphs are separated by a blank line. A table row is one line with tabs between its cells.
    The text ends with whatever separates it from the next section, because the document's text,
    which chunk offsets refer to, is its sections joined with nothing in between.
    """

    text: str
    headings: tuple[str, ...] = ()
    page: int | None = None
    slide: int | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Document:
    """A parsed file. Nothing in it depends on the file's name or location."""

    sections: tuple[Section, ...] = ()
    title: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    """What the format hides from a reader, as it stands in the sections and in their order."""
