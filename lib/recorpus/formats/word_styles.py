"""What Word's styles and list definitions make of a paragraph: a heading level and a number."""

import re
from contextlib import suppress
from typing import NamedTuple

from recorpus.formats.markup import Element, attribute, child, local_name
from recorpus.formats.package import Package
from recorpus.formats.word_hiding import Hiding

_HEADING = re.compile(r"heading ?([1-9])", re.IGNORECASE)
_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl"}
_ROMAN |= {10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i"}
_BODY_LEVEL = 9


class Look(NamedTuple):
    is_title: bool = False
    heading: int = 0
    list_id: str = ""
    list_level: int = 0
    is_hidden: bool = False


class _ListLevel(NamedTuple):
    start: int
    style: str
    pattern: str


class Styles:
    def __init__(self, package: Package) -> None:
        self._styles = {
            attribute(style, "styleId"): style
            for part in package.linked(package.main, "styles")
            for style in package.tree(part).iterchildren("{*}style")
        }
        self._looks: dict[str, Look] = {}
        self.hiding = Hiding(self._styles)

    def look(self, properties: Element) -> Look:
        return _overlay(self._of_style(_value(properties, "pStyle")), properties)

    def _of_style(self, name: str) -> Look:
        if name not in self._looks:
            # Set first, so that a style based on itself ends the descent.
            self._looks[name] = Look()
            style = self._styles.get(name)
            base = _value(style, "basedOn")
            look = _overlay(self._of_style(base) if base else Look(), child(style, "pPr"))
            # Ids are translated (berschrift1), but the names of built-in styles never are.
            built_in = _value(style, "name") or name
            if heading := _HEADING.fullmatch(built_in):
                look = look._replace(heading=int(heading[1]))
            self._looks[name] = look._replace(
                is_title=built_in.lower() == "title", is_hidden=self.hiding.style_hides(name)
            )
        return self._looks[name]


class Numbering:
    """Counts list items as Word does, since "see clause 4.2" needs the clauses' numbers."""

    def __init__(self, package: Package) -> None:
        self._lists: dict[str, tuple[str, dict[int, _ListLevel]]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        self._counts: dict[str, dict[int, int]] = {}
        for part in package.linked(package.main, "numbering"):
            self._define(package.tree(part))

    def next_label(self, look: Look) -> str:
        """The number in front of the next paragraph, with a space after it. Bullets have none."""
        shared, levels = self._lists.get(look.list_id, ("", {}))
        depth = look.list_level
        if depth not in levels:
            return ""
        counts = {d: n for d, n in self._counts.get(shared, {}).items() if d <= depth}
        following = counts.get(depth, levels[depth].start - 1) + 1
        counts[depth] = self._restarts.pop((look.list_id, depth), following)
        self._counts[shared] = counts
        if levels[depth].style in ("bullet", "none"):
            return ""
        label = levels[depth].pattern
        for d, level in levels.items():
            if f"%{d + 1}" in label:
                label = label.replace(
                    f"%{d + 1}", _numeral(counts.get(d, level.start), level.style)
                )
        return label and label + " "

    def _define(self, numbering: Element) -> None:
        definitions = {
            attribute(definition, "abstractNumId"): _levels(definition)
            for definition in numbering.iterchildren("{*}abstractNum")
        }
        for instance in numbering.iterchildren("{*}num"):
            list_id, shared = attribute(instance, "numId"), _value(instance, "abstractNumId")
            self._lists[list_id] = shared, definitions.get(shared, {}) | _levels(instance)
            for override in instance.iterchildren("{*}lvlOverride"):
                if start := _value(override, "startOverride"):
                    self._restarts[list_id, integer(attribute(override, "ilvl"))] = integer(start)


def integer(text: str) -> int:
    """Word opens files with nonsense in place of a number, and reads it as 0."""
    with suppress(ValueError):
        return int(text)
    return 0


def _value(element: Element | None, name: str) -> str:
    return attribute(child(element, name), "val")


def _overlay(look: Look, properties: Element | None) -> Look:
    for setting in () if properties is None else properties:
        name = local_name(setting)
        if name == "outlineLvl":
            level = integer(attribute(setting, "val"))
            look = look._replace(heading=level + 1 if 0 <= level < _BODY_LEVEL else 0)
        elif name == "numPr":
            look = look._replace(
                list_id=_value(setting, "numId") or look.list_id,
                list_level=integer(_value(setting, "ilvl") or str(look.list_level)),
            )
    return look


def _levels(definition: Element) -> dict[int, _ListLevel]:
    return {
        integer(attribute(level, "ilvl")): _ListLevel(
            integer(_value(level, "start")), _value(level, "numFmt"), _value(level, "lvlText")
        )
        for level in definition.iter("{*}lvl")
    }


def _numeral(number: int, style: str) -> str:
    text = f"{number:02}" if style == "decimalZero" else str(number)
    if 0 < number < 4000 and style.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif 0 < number < 4000 and style.endswith("Roman"):
        text = ""
        for worth, letters in _ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if style.startswith("upper") else text
