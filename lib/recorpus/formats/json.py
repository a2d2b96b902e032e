"""JSON and JSON Lines, kept as written so that files with comments are read too."""

import re

from recorpus.formats.decoding import decode
from recorpus.formats.document import Document, Section

# Escaped backslashes are matched to step over them.
_ESCAPE = re.compile(r"\\(?:u((?!00[0-7])[0-9A-Fa-f]{4})|\\)")


def read(data: bytes) -> Document:
    """Escapes of characters beyond ASCII become the letters that a search asks for."""
    text = _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else m[0], decode(data))
    return Document((Section(text),))
