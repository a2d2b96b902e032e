"""Text as a reader sees it, in one spelling, with a way back to the offsets of the original."""

import bisect
import html
import re
import unicodedata
from typing import NamedTuple

from recorpus.text.flags import INVISIBLE

ROW_END = "\v"
"""Stands for the line end after a table row, which no value runs across."""

_DASHES = "\u2010-\u2015\u2212\ufe58\ufe63"
_DISGUISED = re.compile(
    rf"(?P<unseen>[{INVISIBLE}]++|\\(?=[_.@+/-]))"
    rf"|(?P<dash>[{_DASHES}])"
    r"|(?P<space>[\xa0\u2000-\u200a\u202f\u205f\u3000]|&nbsp;)"
    r"|(?P<digit>[^\D0-9])"
    r"|(?P<wide>[\uff01-\uff5e])"
    r"|%(?:25)?(?P<percent>40|09|2[0289B-Fb-f]|3[AC-Fac-f]|5[Ff])"
    r"|(?P<code>\\u00[2-7][0-9A-Fa-f]|&#[xX][2-7][0-9A-Fa-f];|&#(?:0?[3-9]|1[0-2])[0-9];)"
    # JSON's line ends and tabs, unless they may begin a name, as in CORP\nancy.
    r"|(?P<line>(?:\\r)?\\n|\\r)(?![a-z._@])|(?P<tab>\\t)(?![a-z._@])"
    r"|(?P<at> ?[\[(](?:at|AT)[\])] ?|&commat;)"
    r"|(?P<dot> ?[\[(](?:dot|DOT)[\])] ?|\[\.\])"
)
# Far quicker than the pattern above, and most text has none of it.
_SUSPECT = re.compile(
    rf"[{INVISIBLE}{_DASHES}\xa0\u0660-\u200a\u202f\u205f\u3000\ua620-\uabf9\uff01-\uff5e"
    r"\U00010000-\U0001efff\\%&\[(]"
)
_PLAIN = {"unseen": "", "dash": "-", "space": " ", "line": "\n", "tab": "\t", "at": "@", "dot": "."}


class Value(NamedTuple):
    start: int
    end: int
    type: str
    normal: str
    """The same for every spelling of the value."""


class View:
    def __init__(self, original: str) -> None:
        self._here, self._there = [0], [0]
        text = (
            _DISGUISED.sub(self._undisguised, original) if _SUSPECT.search(original) else original
        )
        if "\t" in text:
            lines = text.split("\n")
            ends = (ROW_END if "\t" in line.lstrip("\t") else "\n" for line in lines)
            text = "".join(map(str.__add__, lines, ends))[:-1]
        self.text = text

    def in_original(self, value: Value) -> Value:
        first = bisect.bisect_right(self._here, value.start) - 1
        last = bisect.bisect_left(self._here, value.end)
        if last == len(self._here) or self._here[last] > value.end:
            last -= 1
        return value._replace(
            start=value.start + self._there[first] - self._here[first],
            end=value.end + self._there[last] - self._here[last],
        )

    def _undisguised(self, match: re.Match[str]) -> str:
        match match.lastgroup:
            case "digit":
                return str(int(match[0]))
            case "wide":
                return unicodedata.normalize("NFKC", match[0])
            case "percent":
                plain = chr(int(match["percent"], 16))
            case "code" if match[0].startswith("&"):
                plain = html.unescape(match[0])
            case "code":
                plain = chr(int(match[0][2:], 16))
            case kind:
                plain = _PLAIN[str(kind)]
        if len(plain) != len(match[0]):
            start = match.start() + self._here[-1] - self._there[-1]
            self._here += start, start + len(plain)
            self._there += match.span()
        return plain
