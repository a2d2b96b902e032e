"""TSV. One without a single tab is read as CSV."""

from recorpus.formats.delimited import read_delimited
from recorpus.formats.document import Document


def read(data: bytes) -> Document:
    return read_delimited(data, trust_tabs=True)
