"""CSV, which spreadsheets in much of the world write with semicolons."""

from recorpus.formats.delimited import read_delimited
from recorpus.formats.document import Document


def read(data: bytes) -> Document:
    return read_delimited(data, trust_tabs=False)
