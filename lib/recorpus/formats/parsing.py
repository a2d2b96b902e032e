"""Runs a format's parser and holds every parser to the same promises."""

from dataclasses import replace
from importlib import import_module

from recorpus.errors import BadContent, RecorpusError
from recorpus.formats import plugged
from recorpus.formats.document import Document
from recorpus.formats.limits import TOO_DEEP
from recorpus.formats.normal import normal_document
from recorpus.formats.registry import FORMATS

_REPLACED = "some bytes are not valid in the file's encoding, and were replaced by U+FFFD"


def parse(format: str, data: bytes, ocr: bool = False) -> Document:
    """The document in these bytes, in normal form. Raises BadContent if there is none."""
    if format not in FORMATS:
        return normal_document(plugged.read(format, data))
    spec = FORMATS[format]
    read = import_module(f"recorpus.formats.{spec.module}").read
    try:
        document = normal_document(read(data, ocr) if spec.uses_ocr else read(data))
    except (BadContent, ImportError, MemoryError, RecorpusError):
        # The last three are faults of the machine, and must not be recorded against the bytes.
        raise
    except RecursionError as error:
        raise BadContent(TOO_DEEP) from error
    except Exception as error:
        # A library's own message may quote the file or hold an address.
        raise BadContent(f"corrupt {format} file ({type(error).__name__})") from error
    if spec.is_text and _has_replacements(document, data):
        return replace(document, warnings=(*document.warnings, _REPLACED))
    return document


def _has_replacements(document: Document, data: bytes) -> bool:
    count = sum([section.text.count("\ufffd") for section in document.sections])
    return count > 0 and count > data.count("\ufffd".encode())
