"""XML parsing that resolves no entity and fetches nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, TypeAlias

from lxml import etree

from recorpus.errors import BadContent
from recorpus.formats.limits import TOO_DEEP

Element: TypeAlias = etree._Element

# Without huge_tree, libxml2 stops at 256 levels, so the readers may recurse.
_SAFE: dict[str, Any] = {
    "resolve_entities": False,
    "load_dtd": False,
    "no_network": True,
    "huge_tree": False,
    "remove_comments": True,
    "remove_pis": True,
    "collect_ids": False,
}


def parse_xml(data: bytes, encoding: str | None = None) -> Element:
    with _naming_the_cause():
        return etree.fromstring(data, etree.XMLParser(encoding=encoding, **_SAFE))


def stream_xml(file: IO[bytes], *names: str) -> Iterator[Element]:
    """Each element of these local names once it is complete. `release` frees it."""
    with _naming_the_cause():
        for _, element in etree.iterparse(file, tag=["{*}" + name for name in names], **_SAFE):
            yield element


def release(element: Element) -> None:
    """Frees a streamed element and its earlier siblings."""
    element.clear()
    while (previous := element.getprevious()) is not None:
        previous.getparent().remove(previous)  # type: ignore[union-attr]


def local_name(element: Element) -> str:
    """The tag without its namespace, which differs between Strict and Transitional files."""
    tag = element.tag
    return tag.rpartition("}")[2] if type(tag) is str else ""


def attribute(element: Element | None, name: str, default: str = "") -> str:
    """An attribute by its local name."""
    if element is not None:
        for key, value in element.items():
            if str(key).rpartition("}")[2] == name:
                return str(value)
    return default


def child(element: Element | None, *names: str) -> Element | None:
    """The first element down this path of local names."""
    for name in names:
        if element is None:
            break
        element = next(element.iterchildren("{*}" + name), None)
    return element


def text_of(element: Element | None) -> str:
    return "" if element is None else "".join(map(str, element.itertext()))


@contextmanager
def _naming_the_cause() -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        # libxml2 has one code for all its limits, and its messages quote the file.
        message = str(error).lower()
        if error.code == etree.ErrorTypes.ERR_NO_MEMORY:  # type: ignore[attr-defined]
            raise MemoryError from error
        if message.startswith("excessive depth"):
            raise BadContent(f"XML {TOO_DEEP}") from error
        if message.startswith(("maximum entity", "detected an entity")):
            raise BadContent("too large: XML entities that expand without bound") from error
        if message.startswith("resource limit"):
            raise BadContent("too large: one XML value of more than 10 MB") from error
        raise BadContent(f"corrupt or cut short: bad XML at line {error.lineno}") from error
