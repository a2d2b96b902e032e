"""Spreadsheet numbers as their format codes show them, whatever this machine's locale."""

import math
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from operator import eq, ge, gt, le, lt, ne

from recorpus.formats.date_formats import date_format

Shower = Callable[[float], str]

# The codes that files name by number alone. Dates need only say which fields they show, and
# currencies leave out the sign, which would be the reader's own.
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    17: "mmm-yy",
    22: "m/d/yy h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    **dict.fromkeys((14, 15, 16, *range(27, 32), 34, 35, 36, *range(50, 59)), "m/d/yy"),
    **dict.fromkeys((18, 20, 32), "h:mm"),
    **dict.fromkeys((19, 21, 33), "h:mm:ss"),
}

_TOKEN = re.compile(r'"[^"]*"?|\[[^\]]*\]|[\\_*].|general|e[+-]|a[m]?/p[m]?|.', re.I | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+\.?\d*)\]")
_COLOUR = re.compile(r"\[(?:black|blue|cyan|green|magenta|red|white|yellow|color ?\d+)\]", re.I)
_COMPARE = {"<": lt, "<=": le, ">": gt, ">=": ge, "=": eq, "<>": ne}
_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)


def general(number: float) -> str:
    """The 15 digits that a spreadsheet keeps, which hides binary noise such as 0.1 + 0.2."""
    text = f"{number + 0.0:.15g}"
    return format(Decimal(text), "f") if "e" in text and 1e-10 < abs(number) < 1e21 else text


def show(stored: str, shower: Shower) -> str:
    """A number that is stored as text. What is no number stays as it is."""
    try:
        number = float(stored)
    except ValueError:
        return stored
    return shower(number) if math.isfinite(number) else stored


@lru_cache(maxsize=4096)
def number_format(code: str, from_1904: bool = False) -> Shower:
    """The function that writes numbers as a code such as `#,##0.00;(#,##0.00)` asks."""
    if code.lower() in ("", "general", "@"):
        return general
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255]):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    parts = [part for part in parts[:3] if "@" not in part] or [["General"]]
    if dated := date_format(parts[0], from_1904):
        return lambda number: dated(number) or general(number)

    showers = [_part(part) for part in parts]
    tests = [next(filter(None, map(_CONDITION.fullmatch, part)), None) for part in parts]
    # Text has no colour, and in `0.00;[Red]0.00` nothing else says that a number is negative.
    is_coloured = any(_COLOUR.fullmatch(token) for part in parts[:2] for token in part)

    def by_sign(number: float) -> str:
        if number >= 0:
            return showers[2 if number == 0 and len(showers) > 2 else 0](abs(number))
        if len(showers) == 1:
            return _negative(showers[0](-number))
        text = showers[1](-number)
        is_unsigned = is_coloured and text.strip() == showers[0](-number).strip()
        return _negative(text) if is_unsigned else text

    def by_condition(number: float) -> str:
        for test, part, shower in zip(tests, parts, showers, strict=True):
            if not test or _COMPARE[test[1]](number, float(test[2])):
                text = shower(abs(number))
                return (
                    _negative(text)
                    if number < 0 and not {"-", "(", "\\-", "\\("} & {*part}
                    else text
                )
        return general(number)

    return by_condition if any(tests) else by_sign


def _negative(text: str) -> str:
    return "-" + text if re.search("[1-9]", text) else text


def _literal(tokens: list[str]) -> str:
    text = ""
    for token in tokens:
        if token.startswith("[$"):
            text += token[2:-1].partition("-")[0]
        elif token[0] in '"\\':
            text += token[1:].removesuffix('"') if token[0] == '"' else token[1:]
        elif token[0] not in "[_*?#":
            text += token
    return text


def _part(tokens: list[str]) -> Shower:
    places = [i for i, token in enumerate(tokens) if token in _DIGITS or token.lower() == "general"]
    if not places:
        constant = _literal(tokens)
        return lambda _: constant
    start, end = places[0], places[-1] + 1
    if tokens[start - 1 : start] == ["."]:
        start -= 1
    shift = 2 * tokens.count("%")
    while tokens[end : end + 1] == [","]:
        shift, end = shift - 3, end + 1
    body = tokens[start : places[-1] + 1]
    if "/" in body or tokens[end : end + 1] == ["/"]:
        while "".join(tokens[end : end + 1]) in set("/0123456789"):
            end += 1
        digits = _fraction(tokens[start:end])
    elif any(token.lower() == "general" for token in body):
        digits = general
    elif any(token.lower() in ("e+", "e-") for token in body):
        digits = _scientific(body)
    else:
        digits = _fixed(body, shift)
    before, after = _literal(tokens[:start]), _literal(tokens[end:])
    return (lambda number: before + digits(number) + after) if before or after else digits


def _fixed(body: list[str], shift: int) -> Shower:
    point = body.index(".") if "." in body else len(body)
    whole, decimals = body[:point], [token for token in body[point:] if token in _DIGITS]
    least, least_decimals, grouped = whole.count("0"), decimals.count("0"), "," in whole
    masked = not grouped and any(token not in _DIGITS for token in whole)
    step, layout = Decimal(1).scaleb(-len(decimals)), ",f" if grouped else "f"

    def shower(number: float) -> str:
        # Python rounds the binary value half to even. A spreadsheet shows 2.675 as 2.68.
        value = Decimal(f"{number:.15g}").scaleb(shift, _EXACT).quantize(step, context=_EXACT)
        left, _, right = format(value, layout).partition(".")
        left = left.lstrip("0").rjust(least, "0")
        right = right.rstrip("0").ljust(least_decimals, "0")
        if masked:
            left = _fill(whole, left)
        return f"{left}.{right}" if right else left

    return shower


def _fill(mask: list[str], digits: str) -> str:
    """Lays digits into a mask such as `000-00-0000`, from the right."""
    text = ""
    for token in reversed(mask):
        if token in _DIGITS:
            text, digits = digits[-1:] + text, digits[:-1]
        else:
            text = _literal([token]) + text
    return digits + text


def _scientific(body: list[str]) -> Shower:
    mantissa = re.split("[eE]", "".join(body))[0]
    decimals = len(mantissa.partition(".")[2])
    return lambda number: f"{number:.{decimals}E}"


def _fraction(body: list[str]) -> Shower:
    above, _, below = _literal([t if t not in _DIGITS[1:] else "0" for t in body]).partition("/")
    fixed = int(below) if below.isdecimal() else 0

    def shower(number: float) -> str:
        whole = int(number) if " " in above else 0
        rest = Fraction(number - whole).limit_denominator(10 ** max(len(below), 1) - 1)
        top, bottom = (round((number - whole) * fixed), fixed) if fixed else rest.as_integer_ratio()
        if top % bottom == 0:
            return str(whole + top // bottom)
        return f"{whole or ''} {top}/{bottom}".lstrip()

    return shower
