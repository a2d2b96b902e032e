"""Values found by pattern. All are reserved or published test values."""

import time

import pytest

from recorpus.formats.document import Document, Section
from recorpus.text.redaction import PATTERN_TYPES, Redactor

SPELLINGS = {
    "email": [
        "jane.doe@example.com",
        "JANE.DOE@Example.COM",
        "jane.doe%40example.com",
        "jane.doe%2540example.com",
        "jane.doe&#64;example.com",
        "&#106;ane.doe&#x40;example&#46;com",
        "jane.doe [at] example [dot] com",
        "jane.doe@\nexample.com",
        "jane.doe@example.\ncom",
        "jane\u200b.doe＠exam\xadple.com",
    ],
    "phone": [
        "202-555-0143",
        "(202) 555-0143",
        "(202)5550143",
        "202.555.0143",
        "202 555 0143",
        "1-202-555-0143",
        "+1 (202) 555-0143",
        "+12025550143",
        "%2B12025550143",
        "\\u002B12025550143",
        "&#x2B;1 202&#45;555&#45;0143",
        "202\\/555-0143",
        "001 202 555 0143",
        "202\u2011555\u20110143",
        "202-555-\n0143",
        "２０２－５５５－０１４３",
    ],
    "card": [
        "4111111111111111",
        "4111 1111 1111 1111",
        "4111-1111-1111-1111",
        "4111.1111.1111.1111",
        "4111\xa01111\u202f1111  1111",
        "4111 1111\n1111 1111",
        "4111 11\n11 1111 1111",
        "41\u200b11111111\u200d111111",
        "４１１１１１１１１１１１１１１１",
    ],
    "iban": [
        "GB82WEST12345698765432",
        "GB82 WEST 1234 5698 7654 32",
        "gb82 west 1234 5698 7654 32",
        "GB82-WEST-1234-\n5698-7654-32",
    ],
    "ssn": ["078-05-1120", "078 05 1120", "078.05.1120", "078–05–1120", "078-05-\n1120"],
}
FRAMES = ("{}", "Use {}.", "a\t{}\t12\nb\t7\t8", "请用{}谢谢", "('{}'), 2024", "a\u200b {} b")


def redacted(text, action="tag", types=PATTERN_TYPES):
    redactor = Redactor(frozenset(types), action, b"key")
    return redactor.redact(Document((Section(text),)), {}).sections[0].text


@pytest.mark.parametrize(
    ("type", "written"), [(type, one) for type, all in SPELLINGS.items() for one in all]
)
def test_every_spelling_is_replaced_whole_and_hashes_alike(type, written):
    for frame in FRAMES:
        # A line end in a table starts another row.
        if "\t" not in frame or "\n" not in written:
            assert redacted(frame.format(written)) == frame.format(f"[{type.upper()}]")
    assert redacted(written, "hash") == redacted(SPELLINGS[type][0], "hash")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[me](mailto:o'neil+x@mail.example.org?cc=b)", "[me](mailto:[EMAIL]?cc=b)"),
        ("/in?user=jos\xe9%40example.com&x=1", "/in?user=[EMAIL]&x=1"),
        ("a@example.com.\nNext", "[EMAIL].\nNext"),
        ("jane\\_doe@example.com", "[EMAIL]"),
        ("+44 (0)20 7946 0958 or 020 7946 0958", "[PHONE] or [PHONE]"),
        ("(+44 7700 900123)", "([PHONE])"),
        ("+44 20 7946 0958 2024", "[PHONE] 2024"),
        ("01 99 00 12 34", "[PHONE]"),
        ("202-555-0143x12", "[PHONE]x12"),
        ("202-555-0143 202-555-0144", "[PHONE] [PHONE]"),
        ("Call me at 555-0143.", "Call me at [PHONE]."),
        ('{"homePhone": "2025550143"}', '{"homePhone": "[PHONE]"}'),
        ("SSN: 078051120", "SSN: [SSN]"),
        (
            "id\tSSN\tTel\n123456780\t078051120\t2025550143",
            "id\tSSN\tTel\n123456780\t[SSN]\t[PHONE]",
        ),
        ("Phone list\t\nName\tPhone\nJo\t2025550143", "Phone list\t\nName\tPhone\nJo\t[PHONE]"),
        (
            "Name\tSSN\nJo\t078051120\n\nSSN\tName\n219099999\tAl",
            "Name\tSSN\nJo\t[SSN]\n\nSSN\tName\n[SSN]\tAl",
        ),
        ("id\tTel\n1\t'2025550143, 2025550144", "id\tTel\n1\t'[PHONE], [PHONE]"),
        ("id\tCard\n4111111111111120\t4111111111111110", "id\tCard\n4111111111111120\t[CARD]"),
        (r'"Bye,\n202-555-0143\t4111111111111111"', r'"Bye,\n[PHONE]\t[CARD]"'),
        (r'"078-05-1120\r\nGB82WEST12345698765432\n"', r'"[SSN]\r\n[IBAN]\n"'),
        (r'"\u003cjo\u0040example.com\u003e"', r'"\u003c[EMAIL]\u003e"'),
        (r"CORP\nancy@example.com", r"CORP\[EMAIL]"),
        ("?a=x%094111111111111111", "?a=x%09[CARD]"),
        ("202-555-0143, ref2025550143", "[PHONE], ref[PHONE]"),
        ("12 4111 1111 1111 1111 123", "12 [CARD] 123"),
        ("card-7-4111111111111111-12/29", "card-7-[CARD]-12/29"),
        ("3782 822463 10005, 5555555555554444.0", "[CARD], [CARD].0"),
        ("2223003122003222 6011111111111117 3530111333300000", "[CARD] [CARD] [CARD]"),
        ("DE89 3704 0044 0532 0130 00 is mine", "[IBAN] is mine"),
        ("FR14 2004 1010 0505 0001 3M02 606, NO9386011117947", "[IBAN], [IBAN]"),
    ],
)
def test_a_value_is_told_from_what_surrounds_it(text, expected):
    assert redacted(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112 and 1111 1111 1111 1117",
        "0.4111111111111111 and a4111111111111111f",
        "41 11 11 11 11 11 11 11",
        "4111\t1111\t1111\t1111",
        "a\t4111 1111\n1111 1111\tb",
        "GB83 WEST 1234 5698 7654 32",
        "000-12-3456 666-12-3456 900-12-3456 123-00-4567 123-45-0000",
        "order 078051120, id 2025550143, at 1700000000",
        "2023-10-05 12:30:45 +0200, 05.10.2023 1430, 01/02/2023 1200, 01-02-23 1030",
        "won 102-98, 6-4 7-6 6-3, in 2019-2023; mobile 2019-2023",
        "$1,202,555.01 or +12 000 000 or +40.712776, -74.005974",
        "192.168.100.200, ISBN 978-0-306-40615-7, 02134-1234",
        "logo@2x.png, react@18.2.0, @example, me@home",
    ],
)
def test_look_alikes_are_kept(text):
    assert redacted(text) == text


def test_only_the_chosen_types_are_replaced():
    assert redacted("a@example.com 078-05-1120", types=["ssn"]) == "a@example.com [SSN]"


@pytest.mark.parametrize(
    "unit", ["4", "4 ", "a", "a@", "a.", "+1 ", "GB82 ", "\u200b", "tel ", "\t"]
)
def test_time_is_linear_on_repetitive_text(unit):
    def seconds(count):
        start = time.process_time()
        redacted("202-555-0143 @" + unit * count)
        return time.process_time() - start

    seconds(1)
    assert seconds(4000) < 24 * seconds(500) + 0.02
