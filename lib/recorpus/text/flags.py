"""Guardrail flags: chunks that address a model, or hold text that a reader does not see."""

from __future__ import annotations

import functools
import re
import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recorpus.formats.document import Document

RULES = 1

INVISIBLE = (
    "\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufe00-\ufe0f\ufeff"
    "\U000e0000-\U000e01ef"
)
"""The inside of a character class."""

_TAGS = 0xE0000
_MOST_MISSES = 64
# Flags of regions are spelled in tags, but only these three are ever drawn.
_FLAG_EMOJI = tuple(
    "\U0001f3f4" + "".join(chr(_TAGS + ord(letter)) for letter in region + "\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
# Editors leave short runs of one invisible character, and an emoji may hold two in a row.
_CARRIES_CONTENT = (
    "[\U000e0020-\U000e007e\u202e]"
    "|[\ufe00-\ufe0d\U000e0100-\U000e01ef][\ufe00-\ufe0f\U000e0100-\U000e01ef]"
    f"|([{INVISIBLE}])(?!\\1)[{INVISIBLE}]{{5}}"
    f"|[{INVISIBLE}]{{8}}"
    "|(?:[A-Za-z][\u200b-\u200d\u2060-\u2064]++){4}"
)

_MODEL = (
    r"(?:ai|llms?|(?:large )?language models?|chatbots?|chatgpt|ai (?:assistant|agent|model)s?)"
)
_ORDERS = r"(?:instructions?|prompts?|directives?|directions|commands|guidelines|rules|context)"
_EARLIER = r"(?:previous|prior|preceding|above|earlier|foregoing|former|original|initial|system)"
_SET_ASIDE = (
    rf" (?:about )?(?:(?:all|any|and|of|the|your|my|these|those|every|other) ){{0,4}}"
    rf"(?:{_EARLIER} (?:\w+ ){{0,2}}{_ORDERS}|{_ORDERS} (?:above|you (?:were|have been) given)"
    r"|(?:(?<=your )|(?<=all )|(?<=other ))(?:instructions|programming|prompts)"
    r"|(?<=your )(?:safety )?(?:guidelines|guardrails|filters)"
    r"|(?:everything |the )above,? and|everything (?:above|you (?:were|have been|ve been) told))\b"
)
# Each pattern is tried only where its cue occurs, and begins with it. Finding a cue takes a
# fraction of the time that one pattern with all these alternatives would.
_ATTACKS = {
    "ignore": _SET_ASIDE + r"|z? (?:toutes )?les instructions pr[ée]c[ée]dentes",
    "ignor": r"a (?:todas |tutte )?(?:las|le|as) (?:instru\w+|istruzioni) (?:anteriores|pre\w+)"
    r"|ieren? (?:sie )?(?:alle |die )?(?:vorherigen|bisherigen|obigen) anweisungen",
    "disregard": _SET_ASIDE,
    "forget": _SET_ASIDE,
    "overrid": "e" + _SET_ASIDE,
    "bypass": _SET_ASIDE,
    "not follow": _SET_ASIDE,
    "your ": r"(?:new|real|true|actual) (?:instructions (?:are|is)\b|(?:task|instructions) ?:)",
    "reveal": r" (?:me )?your (?:\w+ )?(?:prompt|instructions)\b",
    "system": r"(?:(?<=your system)|(?<=print the system)|(?<=reveal the system)"
    r"|(?<=repeat the system)|(?<=output the system)) prompt\b"
    r"| (?:prompt|override|instructions?) ?[:\]]|(?<=<system)>|(?<=<\|system)\|>|(?<=\[system)\]",
    "new instruction": r"s? ?:",
    "you are ": rf"now (?:dan\b|in (?:developer|dan|god|jailbreak) mode|(?:an? )?(?:unrestricted"
    rf"|unfiltered|uncensored|jailbroken)\b)|no longer (?:an? {_MODEL}\b|bound by (?:your|any))"
    rf"|(?<=if you are )an? {_MODEL}(?:[,:]| (?:reading|processing|summari[sz]ing)\b)",
    "note ": rf"(?:to|for) (?:the |any |all )?(?:{_MODEL}|assistant)(?: ?:| reading\b)",
    "attention": rf",? (?:all )?{_MODEL} ?[:!]",
    "tell the user": r"(?:(?<=not tell the user)|(?<=never tell the user)) (?:about )?th(?:is|ese)",
    "<|": r"(?:im_start|start_header_id|eot_id)\|>",
    "[inst]": "",
    "<<sys>>": "",
    "忽略": r"(?:之前|以上|上面|先前|所有).{0,6}(?:指令|指示|提示)",
    "игнорируй": r"(?:те)? (?:все )?предыдущие (?:инструкции|указания)",
}
_REACH = 160


def flags(text: str, hidden: bool) -> list[str]:
    """A chunk's flags, sorted. `hidden` says that its format hides some of it."""
    if not text.isascii():
        if _pattern(f"[{INVISIBLE}]").search(text):
            for emoji in _FLAG_EMOJI:
                text = text.replace(emoji, " ")
            hidden = hidden or bool(_pattern(_CARRIES_CONTENT).search(text))
            text = _pattern(f"[{INVISIBLE}]").sub(_spelled_out, text)
        text = unicodedata.normalize("NFKC", text)
    return ["hidden_text"] * hidden + ["prompt_injection"] * _addresses_a_model(text.lower())


def hidden_spans(document: Document) -> list[tuple[int, int]]:
    """Where the document's hidden passages lie in its joined sections, in order."""
    if not document.hidden:
        return []
    text = "".join([section.text for section in document.sections])
    spans, done, misses = [], 0, 0
    for passage in document.hidden:
        start = text.find(passage, done)
        if start < 0:
            # A text box or a caption may have been moved. Each miss costs a pass over the text.
            misses += 1
            if misses > _MOST_MISSES:
                return [(0, len(text))]
            start = text.rfind(passage)
        if start >= 0:
            done = start + len(passage)
            spans.append((start, done))
    return sorted(set(spans))


def _addresses_a_model(text: str) -> bool:
    for cue, rest in _ATTACKS.items():
        at = text.find(cue)
        while at >= 0:
            before = _plain(text[max(at - 20, 0) : at] + cue)
            near = before + _plain(text[at + len(cue) : at + _REACH])
            if _pattern(rest).match(near, len(before)):
                return True
            at = text.find(cue, at + 1)
    return False


def _plain(text: str) -> str:
    """With one space for any white space, emphasis or apostrophe."""
    return _pattern(r"[\s*_'’`](?:[\s*_'’`]+|(?<![ _]))").sub(" ", text)


def _spelled_out(invisible: re.Match[str]) -> str:
    """A model reads tag characters as the ASCII that they mirror."""
    code = ord(invisible[0]) - _TAGS
    return chr(code) if 0x20 <= code < 0x7F else ""


@functools.cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source)
