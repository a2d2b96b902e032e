"""The language of a text, by Compact Language Detector 2. `profile.RULES` covers it."""

import functools
import re

LIBRARIES = ("pycld2",)

UNKNOWN = "und"
_WINDOW, _WINDOWS = 1024, 4
# CLD2 keeps some codes that ISO has withdrawn.
_CURRENT = {"iw": "he", "jw": "jv", "zh-Hant": "zh", "sr-ME": "sr"}


def language(text: str) -> str:
    """The ISO 639-1 code of the main language, judged from a few places spread over the text."""
    import pycld2

    if len(text) > _WINDOW * _WINDOWS:
        step = len(text) // _WINDOWS
        text = " ".join([text[i * step : i * step + _WINDOW] for i in range(_WINDOWS)])
    try:
        reliable, _, ranked = pycld2.detect(text, isPlainText=True)
    except pycld2.error:
        reliable, _, ranked = pycld2.detect(_refused().sub(" ", text), isPlainText=True)
    code: str = _CURRENT.get(ranked[0][1], ranked[0][1])
    return code if reliable and len(code) == 2 and code != "un" else UNKNOWN


@functools.cache
def _refused() -> re.Pattern[str]:
    """Control codes and noncharacters, which CLD2 takes for invalid UTF-8."""
    plane_ends = "".join(chr(plane << 16 | low) for plane in range(17) for low in (0xFFFE, 0xFFFF))
    return re.compile(f"[\0-\x1f\x7f-\x9f\ufdd0-\ufdef{plane_ends}]")
