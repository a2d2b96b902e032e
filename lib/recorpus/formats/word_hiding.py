"""Whether Word keeps a run of text from being seen: marked as hidden, tiny, or white on white."""

from collections.abc import Mapping
from functools import cache

from recorpus.formats.markup import Element, attribute, child, local_name

_OFF = ("0", "false", "off")
# In half points.
_TINY = ("0", "1", "2", "3", "4")
_NO_FILL = ("", "AUTO", "FFFFFF")
_DEEPEST_STYLE = 32


class Hiding:
    def __init__(self, styles: Mapping[str, Element]) -> None:
        self._styles = styles
        self.style_hides = cache(self._style_hides)
        self._tags: dict[str, tuple[str, str]] = {}

    def hides(self, properties: Element) -> bool:
        """Whether a run's properties do. Nearly every run has some, so tags are parsed once."""
        for setting in properties:
            tag = setting.tag
            if tag not in self._tags:
                name = local_name(setting)
                matters = name in ("vanish", "sz", "color", "rStyle")
                self._tags[tag] = (name, tag.removesuffix(name) + "val") if matters else ("", "")
            name, key = self._tags[tag]
            if name:
                value = setting.get(key, "")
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
