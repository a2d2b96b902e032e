"""Numbers with rules of their own: payment cards, IBANs and US social security numbers."""

import re
from collections.abc import Iterator

from recorpus.text.redaction.digits import END, GAP, START, Label, candidates, digits, readings
from recorpus.text.redaction.view import Value

_CARD = re.compile(rf"{START}[2-6](?:{GAP}?[0-9]){{12,18}}")
# With no gap in it, a number is whole even where a dash joins it to another.
_JOINED_CARD = re.compile(r"(?<![0-9A-Za-z])(?<![0-9]\.)[2-6][0-9]{12,18}(?![0-9A-Za-z])")
# A spreadsheet keeps 15 digits of a number. Those give away the last, though Luhn's check fails.
_ROUNDED_CARD = re.compile(r"[2-6][0-9]{14}0" + END)
_CARD_LABEL = Label(r"card|cc|pan|visa|mastercard")
_ISSUERS = (
    (r"4", (13, 16, 19)),  # Visa
    (r"5[1-5]|222[1-9]|22[3-9]|2[3-6]|27[01]|2720", (16,)),  # Mastercard
    (r"3[47]", (15,)),  # American Express
    (r"30[0-5]|3095|3[689]", (14, 16)),  # Diners Club
    (r"35(?:2[89]|[3-8])|220[0-4]", (16, 19)),  # JCB, Mir
    (r"6[02-57]|5[06-8]", (16, 17, 18, 19)),  # Discover, UnionPay, RuPay, Maestro
)
_ISSUER_BY_LENGTH = {
    length: re.compile("|".join(start for start, lengths in _ISSUERS if length in lengths))
    for length in {length for _, lengths in _ISSUERS for length in lengths}
}
_DOUBLED = str.maketrans("0123456789", "0246813579")
_GROUP = re.compile(r"[0-9]+")

_IBAN = re.compile(
    rf"(?<![0-9A-Za-z])[A-Za-z]{{2}}[ -]?[0-9]{{2}}(?:{GAP}?[0-9A-Za-z]){{11,29}}"
    rf"|(?<=IBAN)[A-Z]{{2}}[0-9]{{2}}(?:{GAP}?[0-9A-Z]){{11,29}}"
)
_IBAN_COUNTRIES = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
_IBAN_LENGTHS = {code: size for size, codes in _IBAN_COUNTRIES.items() for code in codes.split()}
_SIGN = re.compile(r"[0-9A-Za-z]")

_SSN_GROUPS = r"(?!000|666|9)[0-9]{3}", r"(?!00)[0-9]{2}", r"(?!0000)[0-9]{4}"
_SSN = re.compile(START + GAP.join(_SSN_GROUPS) + END)
_BARE_SSN = re.compile(f"{GAP}?".join(_SSN_GROUPS) + END)
_SSN_LABEL = Label(r"ssn|ss(?=#)|social[ _-]?security")


def cards(text: str, key: str) -> Iterator[Value]:
    for match in _JOINED_CARD.finditer(text):
        if _is_card(match[0]):
            yield Value(*match.span(), "card", match[0])
    for match in candidates(_CARD, text):
        if written := next(filter(_is_card, readings(match)), None):
            yield Value(match.start(), match.start() + len(written), "card", digits(written))
    for at in _CARD_LABEL.places(text, key) if _ROUNDED_CARD.search(text) else ():
        if (rounded := _ROUNDED_CARD.match(text, at)) and _ISSUER_BY_LENGTH[16].match(rounded[0]):
            yield Value(*rounded.span(), "card", rounded[0])


def ibans(text: str, key: str) -> Iterator[Value]:
    for match in candidates(_IBAN, text):
        size = _IBAN_LENGTHS.get(match[0][:2].upper(), 0)
        signs = list(_SIGN.finditer(text, *match.span()))[:size]
        if size and len(signs) == size and not _GROUP.match(text, signs[-1].end()):
            iban = "".join(sign[0] for sign in signs).upper()
            number = int("".join(str(int(sign, 36)) for sign in iban[4:] + iban[:4]))
            # "At 15 she finished third" has the length of an Austrian IBAN.
            if number % 97 == 1 and 2 * len(digits(iban)) >= size:
                yield Value(match.start(), signs[-1].end(), "iban", iban)


def ssns(text: str, key: str) -> Iterator[Value]:
    """Nine digits in a row have no check digit, so they need a label."""
    labelled = (_BARE_SSN.match(text, at) for at in _SSN_LABEL.places(text, key))
    for match in (*_SSN.finditer(text), *labelled):
        if match and match[0].count("\n") < 2:
            yield Value(*match.span(), "ssn", digits(match[0]))


def _is_card(written: str) -> bool:
    number = digits(written)
    issuer = _ISSUER_BY_LENGTH.get(len(number))
    if not issuer or not issuer.match(number) or written.count(".") == 1:
        return False
    # One in ten lists of small numbers passes Luhn's check too. Only a card's last group, and
    # those that a line break cuts, are short.
    first, *others = (_GROUP.findall(line) for line in written.split("\n"))
    whole = first[:-1] + [group for line in others for group in line[1:-1]]
    luhn = sum(map(int, number[::-2] + number[-2::-2].translate(_DOUBLED)))
    return luhn % 10 == 0 and all(len(group) >= 4 for group in whole)
