"""Plain text and source code, kept exactly as written."""

from recorpus.formats.decoding import decode
from recorpus.formats.document import Document, Section


def read(data: bytes) -> Document:
    return Document((Section(decode(data)),))
