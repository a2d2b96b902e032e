"""Whether Word keeps a run of text from being seen: marked as hidden, tiny, or white on white."""

import re
from collections.abc import Mapping
from functools import cache

from recorpus.formats.markup import Element, attribute, child, local_name

_OFF = ("0", "false", "off")
# In half points.
_TINY = ("0", "1", "2", "3", "4")
_NO_FILL = ("", "AUTO", "FFFFFF")
_DEEPEST_STYLE = 32
_PLAIN_SIGNS = (b"vanish", b"FFFFFF", b"ffffff", b"\0")
_TINY_SIGN = re.compile(rb"""sz\s[^<>=]*+=\s*+["'][0-4]["']""")
_STYLE_NAME = re.compile(rb"""rStyle\s[^<>=]*+=\s*+["']([^<>"']*+)""")
_LONGEST_SIGN = 256


class Hiding:
    def __init__(self, styles: Mapping[str, Element]) -> None:
        self._styles = styles
        self.style_hides = cache(self._style_hides)
        self._tail = b""
        self.is_possible = False
        """Reading every run's properties would slow the parser by half, so it waits for a sign."""

    def watch(self, block: bytes) -> None:
        if not self.is_possible:
            xml = self._tail + block
            self._tail = xml[-_LONGEST_SIGN:]
            self.is_possible = (
                any(sign in xml for sign in _PLAIN_SIGNS)
                or bool(_TINY_SIGN.search(xml))
                or any(
                    self.style_hides(name.decode(errors="replace"))
                    for name in _STYLE_NAME.findall(xml)
                )
            )

    def hides(self, properties: Element) -> bool:
        """Whether these properties of a run do."""
        for setting in properties.iterchildren("{*}vanish", "{*}sz", "{*}color", "{*}rStyle"):
            name, value = local_name(setting), attribute(setting, "val")
            if name == "color":
                if value.upper() == "FFFFFF" and not self._has_backdrop(properties):
                    return True
            elif _conceals(name, value) or (name == "rStyle" and self.style_hides(value)):
                return True
        return False

    def _style_hides(self, name: str) -> bool:
        for _ in range(_DEEPEST_STYLE):
            style = self._styles.get(name)
            if style is None:
                break
            for setting in style.iterfind("{*}rPr/*"):
                if _conceals(local_name(setting), attribute(setting, "val")):
                    return True
            name = attribute(child(style, "basedOn"), "val")
        return False

    def _has_backdrop(self, properties: Element) -> bool:
        """Whether anything around the run may be coloured, so that white text shows."""
        for outer in properties.iterancestors():
            name = local_name(outer)
            own = child(outer, name + "Pr")
            style = self._styles.get(attribute(child(own, name + "Style"), "val"))
            shades = (
                one for part in (own, style) if part is not None for one in part.iter("{*}shd")
            )
            if (
                name == "txbxContent"
                or (name == "document" and child(outer, "background") is not None)
                or child(own, "highlight") is not None
                or any(attribute(shade, "fill").upper() not in _NO_FILL for shade in shades)
            ):
                return True
        return False


def _conceals(name: str, value: str) -> bool:
    return (name == "vanish" and value not in _OFF) or (name == "sz" and value in _TINY)
