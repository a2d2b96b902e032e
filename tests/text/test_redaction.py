import random
import re
import subprocess
import sys

import pytest

from recorpus.formats.document import Document, Section
from recorpus.text.flags import hidden_spans
from recorpus.text.redaction import PATTERN_TYPES, Redactor

EVERYTHING = Redactor(frozenset([*PATTERN_TYPES, "person"]), "tag")


def of(text, **fields):
    return Document((Section(text),), **fields)


def redacted(document, *names, redactor=EVERYTHING, type="person"):
    """The model finds each name once, and misses every repeat."""
    found = {passage: [] for passage in redactor.passages(document)}
    for name in names:
        passage = next(passage for passage in found if name in passage)
        found[passage].append((passage.find(name), passage.find(name) + len(name), type))
    return redactor.redact(document, found)


def text(document):
    return "".join(section.text for section in document.sections)


def prose(seed, sentences):
    choose = random.Random(seed).choices
    words = ["river", "stone", "walked", "under", "yellow", "John F. Kennedy", "market", "again"]
    return " ".join(" ".join(choose(words, k=9)) + " today." for _ in range(sentences))


def test_every_part_of_a_document_is_covered():
    document = Document(
        (Section("Ask Jane Doe.", ("On a@example.com",), page=3, sheet="JANE DOE"),),
        "Doe's notes",
        {
            "a@example.com": 1,
            "b@example.com": [{"by": "jane doe", "card": 4111111111111111.0}],
            "contacts": {"phone": 2025550143},
            "id": 1700000000,
            "rest": [None, True, 2.5],
        },
        ("a warning",),
    )
    assert redacted(document, "Jane Doe") == Document(
        (Section("Ask [PERSON].", ("On [EMAIL]",), page=3, sheet="[PERSON]"),),
        "[PERSON]'s notes",
        {
            "[EMAIL]": 1,
            "[EMAIL] 2": [{"by": "[PERSON]", "card": "[CARD]"}],
            "contacts": {"phone": "[PHONE]"},
            "id": 1700000000,
            "rest": [None, True, 2.5],
        },
        ("a warning",),
    )


@pytest.mark.parametrize(
    "repeat",
    [
        "josé brown",
        "JOSE BROWN",
        "José\nBrown",
        "jose_brown",
        "Brown, José",
        "Brown",
        "Bro\u200bwn",
    ],
)
def test_a_name_found_once_goes_everywhere(repeat):
    document = of(f"José Brown Jr. spoke.\n\nSo did {repeat}.")
    assert text(redacted(document, "José Brown Jr")) == "[PERSON]. spoke.\n\nSo did [PERSON]."


def test_ordinary_words_that_resemble_a_surname_stay():
    document = of("Jo Brown: brown bread, Brownies.")
    assert text(redacted(document, "Jo Brown")) == "[PERSON]: brown bread, Brownies."


def test_a_name_repeats_in_text_without_spaces():
    assert text(redacted(of("张三来了。我见过张三。"), "张三")) == "[PERSON]来了。我见过[PERSON]。"


def test_a_name_that_the_model_runs_across_cells_leaves_the_table_its_shape():
    assert (
        text(redacted(of("1\tJane\tDoe\n2\tx\ty"), "Jane\tDoe")) == "1\t[PERSON]\t[PERSON]\n2\tx\ty"
    )


def test_overlapping_values_leave_nothing_of_either():
    assert text(redacted(of("Jane Doe@example.com"), "Jane Doe")) == "[PERSON]"


def test_types_that_were_not_asked_for_stay():
    assert text(redacted(of("In Oslo."), "Oslo", type="location")) == "In Oslo."


def test_a_passage_that_the_model_has_not_read_is_an_error():
    with pytest.raises(KeyError):
        EVERYTHING.redact(of("Read.", title="Not read"), {"Read.": []})


def test_patterns_alone_need_no_passages():
    assert Redactor(frozenset(PATTERN_TYPES), "mask", None).passages(of("Jane Doe")) == []


def test_passages_are_distinct_and_bounded_and_keep_names_whole():
    long = prose(1, 400)
    passages = EVERYTHING.passages(of(f"Same\n\nSame\n\n{long}"))
    assert " ".join(passages) == f"Same {long}"
    assert max(map(len, passages)) <= 2000
    assert sum(p.count("John F. Kennedy") for p in passages) == long.count("John F. Kennedy")
    assert max(map(len, EVERYTHING.passages(of("x" * 5000)))) == 2000


def test_a_small_edit_changes_few_passages():
    long = prose(2, 400)
    before = set(EVERYTHING.passages(of(long)))
    changed = [
        len(set(EVERYTHING.passages(of(long[:at] + " and so on " + long[at:]))) - before)
        for at in range(0, len(long), 997)
    ]
    assert sum(changed) <= 1.5 * len(changed)


def test_a_mask_tells_nothing_and_a_hash_depends_on_value_and_key():
    def markers(action, key=None):
        document = of("Jane Doe; JANE DOE; a@example.com; b@example.com")
        redactor = Redactor(EVERYTHING.types, action, key)
        return text(redacted(document, "Jane Doe", redactor=redactor)).split("; ")

    assert set(markers("mask")) == {"[REDACTED]"}
    one, other = markers("hash", b"one"), markers("hash", b"other")
    assert re.fullmatch(r"\[EMAIL:[0-9a-f]{12}\]", one[2])
    assert one[0] == one[1] and one[2] != one[3]
    assert not set(one) & set(other)


def test_the_key_is_required_for_hashing_and_never_shown():
    with pytest.raises(ValueError, match="key"):
        Redactor(EVERYTHING.types, "hash", None)
    assert "secret" not in repr(Redactor(EVERYTHING.types, "hash", b"secret"))


def test_hidden_passages_follow_the_text_even_when_they_hold_part_of_a_value():
    document = of(
        "a@example.com. Write to jane@example.com. Do it.", hidden=("Write to jane", "Do it")
    )
    result = redacted(document)
    assert result.hidden == ("Write to [EMAIL]", "Do it")
    assert [text(result)[a:b] for a, b in hidden_spans(result)] == list(result.hidden)


def test_asking_for_the_rules_versions_imports_no_library():
    code = "import sys; from recorpus.text import flags, profile, redaction; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"regex", "phonenumbers", "pycld2", "zstandard", "lxml"} & set(loaded)


def test_neighbouring_names_stay_apart():
    document = of("Jane Doe, Jane Roe")
    assert text(redacted(document, "Jane Doe", "Jane Roe")) == "[PERSON], [PERSON]"


def test_odd_characters_around_a_value_are_kept_exactly():
    choose = random.Random(3).choices
    odd = ["\u200b", "%40", "%20", " (at) ", "\\_", "&nbsp;", "Ａ", "–", "\t", "\n", "é", " "]
    for _ in range(300):
        frame = "".join(choose(odd, k=6)) + "; {}; " + "".join(choose(odd, k=6))
        document = of(frame.format("4111\u200b1111%2011111111"))
        assert text(redacted(document)) == frame.format("[CARD]")
