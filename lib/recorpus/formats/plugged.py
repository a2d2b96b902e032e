"""Formats that other packages add. They read whole files, and not the attachments of mail."""

import functools
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

from recorpus import plugins
from recorpus.errors import BadContent, RecorpusError, Unreadable, UsageError
from recorpus.formats import registry
from recorpus.formats.document import Document, Section
from recorpus.hashing import fingerprint
from recorpus.plugins import is_list

RULES = 1
_SUFFIX = re.compile(r"\.?[\w+-]+")


class FormatPlugin(Protocol):
    """The class that an entry point in `recorpus.formats` names. Values go on the class."""

    @property
    def fingerprint(self) -> str: ...
    @property
    def suffixes(self) -> Sequence[str]: ...

    def read(self, data: bytes) -> Document:
        """Raises `BadContent` if these bytes hold no document."""


def format_of(name: str) -> str | None:
    """The format that a file's name claims, or None if no parser reads it."""
    return registry.format_of(name) or by_suffix().get(registry.suffix_of(name))


def parser_fingerprint(format: str, ocr: bool) -> str:
    """Changes whenever the same bytes of this format might parse differently."""
    if format in registry.FORMATS:
        return registry.parser_fingerprint(format, ocr)
    return fingerprint("plugin", RULES, format, _plugin(format).fingerprint)


@functools.cache
def by_suffix() -> dict[str, str]:
    """The plug-in for each suffix. Which one wins must not depend on the order of installing."""
    found: dict[str, str] = {}
    for name in sorted(plugins.installed("formats")):
        plugins.require(name, name not in registry.FORMATS, "a name that no built-in format has")
        for suffix in sorted({each.lstrip(".").lower() for each in _plugin(name).suffixes}):
            if other := registry.format_of(f".{suffix}") or found.get(suffix):
                raise UsageError(
                    f"The plug-in {name} claims .{suffix} files, which the format {other} reads. "
                    "Change its `suffixes`, or uninstall it."
                )
            found[suffix] = name
    return found


def read(format: str, data: bytes) -> Document:
    parser = _parser(format)
    try:
        document = parser.read(data)
    except (BadContent, MemoryError, RecorpusError, Unreadable):
        raise
    except ImportError as error:
        raise RecorpusError(f"The plug-in {format} lacks a library: {error}.") from error
    except Exception as error:
        # Its message may quote the file. A failure of I/O says nothing about the bytes.
        kind = Unreadable if isinstance(error, OSError) else BadContent
        raise kind(f"the plug-in {format} raised {type(error).__name__}") from None
    if problem := _problem(document):
        raise plugins.wrong_output(format, problem)
    sections = tuple(map(_separated, document.sections))
    return replace(document, sections=sections, warnings=tuple(document.warnings))


@functools.cache
def _plugin(name: str) -> Any:
    plugin = plugins.load_stage("formats", name, "read")
    suffixes: Any = getattr(plugin, "suffixes", None)
    plugins.require(
        name,
        suffixes and is_list(suffixes, str) and all(map(_SUFFIX.fullmatch, suffixes)),
        '`suffixes`: a list of what follows the last dot in its files\' names, such as ["rtf"]',
    )
    return plugin


@functools.cache
def _parser(name: str) -> FormatPlugin:
    plugin: type[FormatPlugin] = _plugin(name)
    with plugins.blaming(name, "start"):
        return plugin()


def _problem(document: object) -> str | None:
    if not isinstance(document, Document):
        return f"{type(document).__name__}, not a recorpus.Document"
    if not is_list(document.sections, Section):
        return "a Document whose `sections` are not a list of recorpus.Section"
    sections = document.sections
    fields = {
        "title": isinstance(document.title, str),
        "metadata": isinstance(document.metadata, dict),
        "warnings": is_list(document.warnings, str),
        "hidden": is_list(document.hidden, str),
        "text": all(isinstance(section.text, str) for section in sections),
        "headings": all(is_list(section.headings, str) for section in sections),
        "page": all(_is_number(section.page) for section in sections),
        "slide": all(_is_number(section.slide) for section in sections),
        "sheet": all(isinstance(section.sheet, str | None) for section in sections),
    }
    wrong = (name for name, right in fields.items() if not right)
    return next((f"a Document with a wrong type of `{name}`" for name in wrong), None)


def _is_number(value: object) -> bool:
    return value is None or (type(value) is int and 0 <= value < 2**31)


def _separated(section: Section) -> Section:
    """Sections are joined with nothing between them, which would make one word of two."""
    return section if section.text[-1:].isspace() else replace(section, text=section.text + "\n\n")
