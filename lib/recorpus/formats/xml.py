"""XML: a line for each element that holds text or attributes, since their names carry meaning."""

from collections.abc import Iterator

from recorpus.formats.decoding import decode
from recorpus.formats.document import Document, Section
from recorpus.formats.markup import Element, child, local_name, parse_xml, text_of
from recorpus.formats.normal import one_line
from recorpus.formats.tables import paragraphs


def read(data: bytes) -> Document:
    text = decode(data, is_markup=True).strip()
    if not text:
        return Document()
    root = parse_xml(text.encode(), "utf-8")
    records = (
        [[_line(root, whole=True)]]
        if _is_leaf(root)
        else [[_line(root, whole=False)], *map(_lines, root)]
    )
    blocks = ("\n".join(filter(None, record)) for record in records)
    # Feeds and DocBook keep it one level down, in their first element.
    title = text_of(child(root, "title")) or text_of(child(next(iter(root), None), "title"))
    return Document((Section(paragraphs(blocks)),), title)


def _lines(element: Element) -> Iterator[str]:
    whole = _is_leaf(element)
    yield _line(element, whole)
    if not whole:
        for inner in element:
            yield from _lines(inner)


def _is_leaf(element: Element) -> bool:
    """Whether it is read as one run of text, as a paragraph with inline markup is."""
    return (
        not len(element)
        or bool((element.text or "").strip())
        or any((inner.tail or "").strip() or not local_name(inner) for inner in element)
    )


def _line(element: Element, whole: bool) -> str:
    settings = "".join(
        [
            f' {str(key).rpartition("}")[2]}="{one_line(str(value))}"'
            for key, value in element.items()
        ]
    )
    text = one_line(text_of(element) if len(element) else element.text or "") if whole else ""
    if text:
        return f"{local_name(element)}{settings}: {text}"
    return settings and local_name(element) + settings
