"""E-mail addresses."""

import re
from collections.abc import Iterator

from recorpus.text.redaction.view import Value

# These scripts put no space between an address and the words around it.
_UNSPACED = r"\u0e00-\u0eff\u2e80-\ud7ff"
_LETTER = rf"[^\W{_UNSPACED}]"
_NAME = rf"(?:{_LETTER}|[.+%'’-])"
_PART = rf"{_LETTER}(?:{_LETTER}|-\n?){{0,62}}+"
_TOP = rf"(?:xn--[a-z0-9-]++|[^\W\d_{_UNSPACED}]{{2,24}}+)"
# Read backwards from the "@", so that a long word is never scanned again from each letter.
_BEFORE = re.compile(
    rf'\n?(?:(?:{_NAME}|\n(?=-)){{0,127}}{_LETTER}|"[^"\n\t]{{1,64}}"|[{_UNSPACED}]{{1,16}})'
)
_AFTER = re.compile(
    rf"\n?(?:(?:{_PART}\.){{1,8}}{_TOP}|(?:{_PART}\n?\.\n?){{1,8}}(?![A-Z][a-z]){_TOP}"
    rf"|[{_UNSPACED}]{{1,16}}\.(?:{_TOP}|[{_UNSPACED}]{{2,3}})|\[[0-9.]{{7,15}}\])"
)
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif)$", re.IGNORECASE)
_REACH = 130


def emails(text: str, key: str) -> Iterator[Value]:
    at = text.find("@")
    while at >= 0:
        if (
            (domain := _AFTER.match(text, at + 1))
            and not _PICTURE.search(domain[0])
            and (name := _BEFORE.match(text[max(at - _REACH, 0) : at][::-1]))
        ):
            start, end = at - name.end(), domain.end()
            yield Value(start, end, "email", text[start:end].replace("\n", "").casefold())
        at = text.find("@", at + 1)
