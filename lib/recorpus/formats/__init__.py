"""Bytes to documents. A parser and its libraries are imported only when a file needs them."""

from recorpus.formats.parsing import parse
from recorpus.formats.plugged import format_of, parser_fingerprint
from recorpus.formats.registry import FORMATS, LITTER, Format, is_litter

__all__ = ["FORMATS", "LITTER", "Format", "format_of", "is_litter", "parse", "parser_fingerprint"]
