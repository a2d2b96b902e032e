"""Whether an element's attributes, or a simple rule of the page's own, keep it from being seen."""

import re
from functools import cached_property, lru_cache

Reasons = frozenset[str]
SHOWN: Reasons = frozenset()

_NOTHING = r"(?:0*\.)?0+(?:[a-z]+|%)?"
_FAR = r"-(?:\d{4,}|999)(?:\.\d+)?[a-z]+"
_WHITE = re.compile(r"white|#fff(?:fff)?|rgb\(255,255,255\)")
_HIDING = {
    name: re.compile(pattern)
    for name, pattern in {
        "display": "none",
        "mso-hide": "all",
        "opacity": r"0|0?\.0\d*",
        "visibility": "hidden|collapse",
        "font-size": rf"{_NOTHING}|(?:[01]?\.\d+|[12])p[xt]|0?\.0\d+r?em",
        "color": r"transparent|rgba\([\d,]+,0\)",
        "transform": r"scale\(0\)",
        "clip": r"rect\((?:[01](?:px)?,?){4}\)",
        **dict.fromkeys(("left", "top", "text-indent", "margin-left"), _FAR),
    }.items()
}
# An element inside may set these again, as mail layouts do with a font size of zero.
_INHERITED = ("visibility", "font-size", "color")
_SIZES = ("height", "width", "max-height", "max-width")
_NO_SIZE = re.compile(rf"{_NOTHING}|1px")
_BACKDROP = re.compile(r"background|bgcolor|stylesheet", re.IGNORECASE)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_BRACE = re.compile(r"([^{}]*+)([{}]|\Z)")
_SELECTOR = re.compile(r"[a-z0-9]*([.#][\w-]+)")


class Hiding:
    def __init__(self, page: str) -> None:
        self._page = page
        self.rules: dict[str, str] = {}
        """The declarations that hide, by `.class` or `#id`."""

    def add_sheet(self, css: str) -> None:
        """Rules inside `@media` and the like hold only sometimes, and are passed over."""
        depth, selectors = 0, ""
        for text, brace in _BRACE.findall(_COMMENT.sub("", css)):
            if brace == "{":
                selectors = "" if depth else text.rpartition(";")[2]
                depth += 1
            elif depth:
                depth -= 1
                simple = [
                    m[1] for s in selectors.split(",") if (m := _SELECTOR.fullmatch(s.strip()))
                ]
                if simple and self._of_style(text, SHOWN):
                    self.rules |= dict.fromkeys(simple, text)
                selectors = ""

    def reasons(self, attributes: dict[str, str], outer: Reasons) -> Reasons:
        """Why the element is hidden, given why its parent is."""
        style = attributes.get("style", "")
        if self.rules:
            names = ["." + name for name in attributes.get("class", "").split()]
            names.append("#" + attributes.get("id", ""))
            style = ";".join([*(self.rules[name] for name in names if name in self.rules), style])
        if "color" in attributes:
            style = f"color:{attributes['color']};{style}"
        if "hidden" in attributes:
            style = "display:none;" + style
        return self._of_style(style, outer) if style else outer

    def _of_style(self, style: str, outer: Reasons) -> Reasons:
        own, reset, is_white = _effect(style)
        if is_white and self._is_on_white:
            own |= {"color"}
        return (outer - reset) | own if outer else own

    @cached_property
    def _is_on_white(self) -> bool:
        return not _BACKDROP.search(self._page)


@lru_cache(1024)
def _effect(style: str) -> tuple[Reasons, Reasons, bool]:
    """What hides the element, what it sets anew, and whether its text is white."""
    plain = "".join(style.lower().split()).replace("!important", "")
    values = dict(part.partition(":")[::2] for part in plain.split(";"))
    own = {name for name in values.keys() & _HIDING if _HIDING[name].fullmatch(values[name])}
    if values.get("overflow") == "hidden":
        own.update(name for name in _SIZES if _NO_SIZE.fullmatch(values.get(name, "")))
    colour = _WHITE.sub("white", values.get("color", ""))
    behind = values.get("background-color") or values.get("background", "")
    if colour and colour == _WHITE.sub("white", behind):
        own.add("color")
    return frozenset(own), frozenset(values.keys() & _INHERITED), colour == "white"
