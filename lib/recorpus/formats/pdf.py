"""PDF: a section a page, followed by what was typed into its forms and comments."""

import ctypes
import math
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2
from pypdfium2 import raw

from recorpus.errors import BadContent
from recorpus.formats.document import Document, Section
from recorpus.formats.ocr import NEEDS_OCR, recognise
from recorpus.formats.page_layout import BREAKING_HYPHEN, headline, page_text
from recorpus.formats.pdf_words import readable, words_by_direction
from recorpus.formats.properties import is_meant
from recorpus.formats.signatures import ENCRYPTED, mislabelled
from recorpus.formats.tables import paragraphs

_FIELDS = {"Title": "title", "Author": "author", "Subject": "subject", "Keywords": "keywords"}
_DATES = {"CreationDate": "created", "ModDate": "modified"}
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_TYPED = {raw.FPDF_ANNOT_WIDGET: b"V", raw.FPDF_ANNOT_FREETEXT: b"Contents"}
_TYPED |= {raw.FPDF_ANNOT_TEXT: b"Contents", raw.FPDF_ANNOT_HIGHLIGHT: b"Contents"}
_OCR_SIDE = 2000
# A scanner's stamp or a page number does not make a page readable.
_STAMP_LENGTH = 80

# A font that is not embedded would otherwise be measured with whatever this machine has.
raw.FPDF_SetSystemFontInfo(None)


def read(data: bytes, ocr: bool) -> Document:
    sections, unread, title = [], [], ""
    hidden: list[str] = []
    with closing(_open(data)) as pdf:
        for number in range(1, len(pdf) + 1):
            with closing(pdf[number - 1]) as page:
                unseen: list[str] = []
                directions = words_by_direction(page, unseen)
                if number == 1 and directions:
                    title = readable(headline(directions[0]))
                text = "".join(readable(page_text(words)) for words in directions)
                # Scanners lay the words that they recognise over the picture, undrawn.
                if unseen and not _is_scan(page):
                    hidden += _as_laid_out(unseen, text)
                if _is_picture(page, text.strip()):
                    if ocr:
                        scale = _OCR_SIDE / max(*page.get_size(), 1)
                        text = recognise(page.render(scale, draw_annots=False).to_pil()) or text
                    else:
                        unread.append(number)
                sections.append(Section(text + paragraphs(_typed(page)), page=number))
        metadata = _metadata(pdf)
    warnings: tuple[str, ...] = ()
    if unread:
        warning = f"no text on {len(unread)} of {len(sections)} pages, first on page {unread[0]}"
        warnings = (f"{warning}: {NEEDS_OCR}",)
    return Document(
        tuple(sections), metadata.get("title", title), metadata, warnings, tuple(hidden)
    )


def _open(data: bytes) -> Any:
    if b"%PDF-" not in data[:1024]:
        raise BadContent(mislabelled(data, "a PDF"))
    # PDFium would repair such a file, and give some of its pages as if they were all.
    end = data.rfind(b"%%EOF")
    if data.find(b" obj", end) >= 0 if end >= 0 else b"startxref" not in data[-64:]:
        raise BadContent("cut short: the PDF has no end marker")
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise BadContent(ENCRYPTED) from error
        raise BadContent("corrupt: the PDF has no readable pages") from error


def _is_picture(page: Any, text: str) -> bool:
    """Whether the page shows something that its text does not account for."""
    if not text:
        return bool(raw.FPDFPage_CountObjects(page.raw))
    return len(text) <= _STAMP_LENGTH and _is_scan(page)


def _is_scan(page: Any) -> bool:
    images = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE], max_depth=1)
    bounds = (image.get_bounds() for image in images)
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered > 0.8 * math.prod(page.get_size()))


def _as_laid_out(lines: list[str], text: str) -> list[str]:
    """The lines as they stand in the page's text. Of one that layout split, the longest word."""
    found = []
    for line in lines:
        words = readable(line.rstrip(BREAKING_HYPHEN)).split()
        whole = " ".join(words)
        found.append(whole if whole in text else max(words, key=len))
    return sorted((passage for passage in found if passage in text), key=text.find)


def _typed(page: Any) -> Iterator[str]:
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        note = raw.FPDFPage_GetAnnot(page.raw, index)
        key = _TYPED.get(raw.FPDFAnnot_GetSubtype(note))
        # A tick box holds the name of its state, which is not text.
        if key and raw.FPDFAnnot_GetValueType(note, key) == raw.FPDF_OBJECT_STRING:
            label = _string(note, b"TU") or _string(note, b"T") if key == b"V" else ""
            if value := _string(note, key).strip():
                yield f"{label}: {value}" if label else value
        raw.FPDFPage_CloseAnnot(note)


def _string(note: Any, key: bytes) -> str:
    size = raw.FPDFAnnot_GetStringValue(note, key, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    raw.FPDFAnnot_GetStringValue(note, key, buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", "ignore")


def _metadata(pdf: Any) -> dict[str, str]:
    metadata = {}
    for key, name in (_FIELDS | _DATES).items():
        try:
            value = pdf.get_metadata_value(key).strip()
        except UnicodeError:
            continue
        if key in _DATES:
            value = "-".join(day.groups()) if (day := _DATE.match(value)) else ""
        if is_meant(value):
            metadata[name] = value
    return metadata
