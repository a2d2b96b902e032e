"""Tab-separated values."""

from recorpus.formats.delimited import read_delimited
from recorpus.formats.document import Document


def read(data: bytes) -> Document:
    return read_delimited(data, "\t")
