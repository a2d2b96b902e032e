"""Says what a file is when it is not what its name claims."""

import re

ZIP = b"PK\x03\x04"
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

ENCRYPTED = "encrypted: it needs a password to open"

_KINDS = {
    re.escape(ZIP): "a zip archive, such as docx, xlsx or pptx",
    re.escape(OLE): "an Office 97-2003 file",
    rb"%PDF-": "a PDF",
    rb"\{\\rtf": "RTF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP": "an image",
    rb"\x1f\x8b": "a gzip archive",
    rb"(?i)(\xef\xbb\xbf)?\s*<[a-z!?]": "HTML or XML",
    rb"[^\0-\x08]+\Z": "plain text",
}


def mislabelled(data: bytes, expected: str) -> str:
    """The reason why these bytes, which do not start as `expected` does, cannot be read."""
    if not data:
        return "cut short: the file is empty"
    # Office wraps an encrypted document of any kind in its old container.
    if data.startswith(OLE) and "EncryptedPackage".encode("utf-16-le") in data:
        return ENCRYPTED
    start = data[:1024]
    kind = next((kind for sign, kind in _KINDS.items() if re.match(sign, start)), "binary data")
    return f"mislabelled: not {expected} but {kind}"
