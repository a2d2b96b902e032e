"""Bytes to documents. A parser and its libraries are imported only when a file needs them."""

from recorpus.formats.parsing import parse
from recorpus.formats.registry import FORMATS, Format, format_of, is_litter, parser_fingerprint

__all__ = ["FORMATS", "Format", "format_of", "is_litter", "parse", "parser_fingerprint"]
