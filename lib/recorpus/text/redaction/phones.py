"""Phone numbers. The normal form is the national number, which every spelling contains."""

import re
from collections.abc import Iterator

import phonenumbers

from recorpus.text.redaction.digits import END, GAP, START, Label, candidates, digits, readings
from recorpus.text.redaction.view import Value

_NEXT = rf"(?:(?:{GAP}?\(|\){GAP}?| ?/ ?|{GAP})?[0-9])"
_INTERNATIONAL = re.compile(rf"(?:(?<![0-9+])\(?\+ ?|{START}(?:00 ?|011[ -]))[1-9]{_NEXT}{{6,16}}")
_AMERICAN = re.compile(
    rf"{START}(?<![$€£])(?:1{GAP}?)?(?:\([2-9][0-9]{{2}}\){GAP}?|[2-9][0-9]{{2}}(?:{GAP}|/))"
    rf"[0-9]{{3}}(?:{GAP}|(?<=\) ...)|(?<=\)...))[0-9]{{4}}(?:(?=x[0-9]|ext)|{END})"
)
_WITH_TRUNK = re.compile(
    rf"{START}(?<![0-9][,:/])(?:\(0[1-9][0-9]{{0,3}}\){GAP}?|0[1-9][0-9]{{0,3}}(?:{GAP}| ?/ ?))"
    rf"[0-9]{{2}}(?:{GAP}?[0-9]){{3,8}}"
)
_ANY = re.compile(rf"\(?[0-9]{_NEXT}{{6,14}}")
_LABEL = Label(
    r"(?:tele|cell|smart)?phone|tel|t[ée]l[ée](?:phone|fono?)|mobile?|cell|fax|call|dial|contact"
    r"|whatsapp|hotline|sms|电话|電話|手机|телефон|тел"
)
_YEAR = "(?:19|20)[0-9]{2}"
_DATE = re.compile(
    rf"(?:[0-3]?[0-9]([./ -])[0-3]?[0-9]\1{_YEAR}|{_YEAR}([./-])[01]?[0-9]\2[0-3]?[0-9]"
    rf"|{_YEAR} ?[/-] ?{_YEAR}|[0-3][0-9]([./-])[0-3][0-9]\3[0-9]{{2}}(?=\s))(?![0-9])"
)
_DECIMAL = re.compile(r"\+?[0-9]+\.[0-9]+")
_THOUSANDS = re.compile(r"\+?[0-9]{1,3}(?:[ .][0-9]{3})*[ .]000")


def phones(text: str, key: str) -> Iterator[Value]:
    found: dict[int, Value] = {}
    for match in candidates(_INTERNATIONAL, text):
        if value := _international(match):
            found.setdefault(value.end, value)
    for match in _AMERICAN.finditer(text):
        number = digits(match[0])[-10:]
        # Three numbers with only spaces between them may be anything.
        is_marked = any(mark in match[0] for mark in "-.(")
        if match[0].count("\n") < 2 and (is_marked or _is_valid("+1" + number)):
            found.setdefault(match.end(), Value(*match.span(), "phone", number))
    for match in _WITH_TRUNK.finditer(text):
        if value := _national(match, range(10, 13)):
            found.setdefault(value.end, value)
    starts = {value.start for value in found.values()}
    for at in _LABEL.places(text, key):
        labelled = None if at in starts else _ANY.match(text, at)
        if labelled and (value := _national(labelled, range(7, 16))):
            found.setdefault(value.end, value)
    return iter(found.values())


def _international(match: re.Match[str]) -> Value | None:
    """The longest reading that is in use in its country, or else one of a length that could be."""
    is_marked = "+" in match[0]
    possible = None
    for written in reversed(readings(match)):
        number = digits(written.replace("(0)", ""))
        number = number if is_marked else number.removeprefix("00").removeprefix("011")
        if (
            len(number) < 8
            or _THOUSANDS.fullmatch(written)
            or not (parsed := _parsed("+" + number))
        ):
            continue
        national = str(parsed.national_number)
        value = Value(match.start(), match.start() + len(written), "phone", national)
        if written.startswith("(") and ")" not in written:
            value = value._replace(start=value.start + 1)
        is_decimal = _DECIMAL.fullmatch(written)
        if phonenumbers.is_valid_number(parsed) and not (is_decimal and len(national) < 9):
            # Without a plus or a gap, it is as likely an id with leading zeros.
            return value if is_marked or not written.isdigit() else None
        reason = phonenumbers.is_possible_number_with_reason(parsed)
        if is_marked and not is_decimal and reason == phonenumbers.ValidationResult.IS_POSSIBLE:
            possible = possible or value
    return possible


def _national(match: re.Match[str], lengths: range) -> Value | None:
    if _DATE.match(match[0]):
        return None
    fitting = [written for written in readings(match) if len(digits(written)) in lengths]
    # What follows a line break belongs to the number only if it is too short without it.
    fitting = [written for written in fitting if "\n" not in written] or fitting
    if not fitting or _THOUSANDS.fullmatch(fitting[-1]):
        return None
    number = digits(fitting[-1]).lstrip("0")
    number = number.removeprefix("1") if len(number) == 11 else number
    return Value(match.start(), match.start() + len(fitting[-1]), "phone", number)


def _is_valid(number: str) -> bool:
    parsed = _parsed(number)
    return parsed is not None and phonenumbers.is_valid_number(parsed)


def _parsed(number: str) -> phonenumbers.PhoneNumber | None:
    try:
        return phonenumbers.parse(number)
    except phonenumbers.NumberParseException:
        return None
