"""PowerPoint: a section a slide, with its title first and its notes and comments last."""

from recorpus.formats.document import Document, Section
from recorpus.formats.drawing import drawing_blocks, shape_text
from recorpus.formats.markup import Element, child, text_of
from recorpus.formats.package import Package
from recorpus.formats.tables import paragraphs


def read(data: bytes) -> Document:
    package = Package(data, "pptx")
    order = child(package.tree(package.main), "sldIdLst")
    sections, hidden = [], []
    for number, entry in enumerate(() if order is None else order, 1):
        part = package.target(package.main, entry)
        slide = package.tree(part)
        sections.append(_slide(package, part, slide, number))
        if slide.get("show") in ("0", "false"):
            hidden.append(sections[-1].text)
    metadata = package.properties()
    # The property is most often left over from the template.
    opening = sections[0].headings if sections else ()
    title = opening[0] if opening else metadata.get("title", "")
    return Document(tuple(sections), title, metadata, hidden=tuple(hidden))


def _slide(package: Package, part: str, slide: Element, number: int) -> Section:
    titles = _take_placeholders(slide, "title", "ctrTitle")
    blocks = titles + _shapes(package, part, slide)
    for name in package.linked(part, "notesSlide"):
        notes = package.tree(name)
        _take_placeholders(notes, "hdr", "ftr", "dt")
        blocks += _shapes(package, name, notes)
    for name in package.linked(part, "comments"):
        for comment in package.tree(name).iter("{*}cm", "{*}reply"):
            blocks.append(text_of(child(comment, "text")) or shape_text(child(comment, "txBody")))
    return Section(paragraphs(blocks), tuple(titles[:1]), slide=number)


def _shapes(package: Package, part: str, slide: Element) -> list[str]:
    shapes = child(slide, "cSld", "spTree")
    return [] if shapes is None else list(drawing_blocks(package, part, shapes))


def _take_placeholders(slide: Element, *kinds: str) -> list[str]:
    """The text of the placeholders of these kinds, which are left empty."""
    texts = []
    for mark in list(slide.iter("{*}ph")):
        shape = next(mark.iterancestors("{*}sp"), None)
        if mark.get("type") in kinds and (body := child(shape, "txBody")) is not None:
            texts.append(shape_text(body))
            body.clear()
    return list(dict.fromkeys(filter(None, texts)))
