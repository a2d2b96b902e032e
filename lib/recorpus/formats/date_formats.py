"""Spreadsheet dates and times in ISO 8601, since 01/02/03 means three different days."""

import re
from collections.abc import Callable
from datetime import date

_ELAPSED = re.compile(r"\[(h+|m+|s+)\]")
_DAY_ZERO = date(1899, 12, 30).toordinal()
_DAY_ZERO_1904 = date(1904, 1, 1).toordinal()
_LAST_DAY = date.max.toordinal()


def date_format(tokens: list[str], from_1904: bool) -> Callable[[float], str] | None:
    """Writes the fields that a format code shows, or "" for a number that is no date.

    None if the code is not for dates or times.
    """
    tokens = [token.lower() for token in tokens]
    elapsed = any(map(_ELAPSED.fullmatch, tokens))
    fields = {token for token in tokens if token in ("y", "m", "d", "h", "s")}
    # An unquoted unit, as in `0.0 m`, is no date.
    if not elapsed and (not fields or ("s" not in fields and {"0", "#"} & {*tokens})):
        return None
    timed = elapsed or bool(fields & {"h", "s"})
    dated = not elapsed and (not timed or bool(fields & {"y", "d"}))
    date_length = 10 if timed or "d" in fields or "y" not in fields else 7 if "m" in fields else 4
    with_seconds = "s" in fields or any(token.startswith("[s") for token in tokens)
    decimals = min(tokens.count("0"), 3)
    ticks = 10**decimals

    def shower(number: float) -> str:
        if not (-_LAST_DAY if elapsed else 0) <= number <= _LAST_DAY:
            return ""
        seconds, fraction = divmod(round(abs(number) * 86400 * ticks), ticks)
        days, shown = seconds // 86400, []
        if dated:
            # Excel counts a 29 February 1900, which never was.
            day = days + (_DAY_ZERO_1904 if from_1904 else _DAY_ZERO + (days < 60))
            if day > _LAST_DAY:
                return ""
            shown.append(date.fromordinal(day).isoformat()[:date_length])
        if timed:
            hours = seconds // 3600
            clock = f"{'-' * (number < 0)}{hours}" if elapsed else f"{hours % 24:02}"
            clock += f":{seconds // 60 % 60:02}"
            if with_seconds:
                clock += f":{seconds % 60:02}" + (f".{fraction:0{decimals}}" if decimals else "")
            shown.append(clock)
        return " ".join(shown)

    return shower
