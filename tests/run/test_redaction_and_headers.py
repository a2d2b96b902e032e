import json

import pytest

from driver import EVERYTHING, counts, decoded, patched
from prose import article, paragraphs
from recorpus.errors import UsageError
from recorpus.formats.document import Section
from recorpus.models.tokens import TokenCounter
from recorpus.store.writer import Writer
from recorpus.text.chunking import Chunker
from recorpus.upkeep.gc import gc

ALL_TYPES = 'redact.types=["email", "phone", "card", "iban", "ssn", "person"]'
CARD = "4111 1111 1111 1111"
RAW = ["quillon", "Eleanor", "Fairweather", "555-0143", "4111 1111", "WEST 1234", "219-09-9999"]
LETTER = f"""---
title: Letter to quillon@example.com
author: Eleanor Fairweather
---
# A call with Eleanor Fairweather

Eleanor Fairweather works for Siemens in Lisbon. Ring her on +1 202-555-0143.

Pay GB82 WEST 1234 5698 7654 32 with the card {CARD}. Her SSN is 219-09-9999.
"""


def found_in(data):
    return [value for value in RAW if value.lower().encode() in data.lower()]


def everything_kept(project):
    files = project.export().iterdir()
    return project.stored_bytes() + b"".join(decoded(f.name, f.read_bytes()) for f in files)


def straddling():
    """Text that, unredacted, is cut in the middle of a card number."""
    chunker = Chunker(TokenCounter(None), 64, 0, 8)
    texts = (f"{'word ' * 40}{CARD}{f' tail{n}' * 40}" for n in range(500))
    return next(
        t for t in texts if sum("1111" in c.text for c in chunker.chunks([Section(t)])) == 2
    )


@pytest.fixture
def letters(project):
    project.settings = EVERYTHING
    project.write("letter.md", LETTER)
    project.write("letter.md.metadata.json", '{"contact": "quillon@example.com"}')
    project.write("other.md", article(1))
    return project


def test_no_raw_value_is_in_any_file_of_the_store_or_the_export_at_any_time(letters, monkeypatch):
    monkeypatch.setattr(Writer, "_clear", lambda self, folder: None)  # Scratch files count too.
    report = letters.run(ALL_TYPES, "redact.action=tag")
    assert any(name.startswith("scratch/") for name, _ in letters.store.location.walk())
    assert found_in(everything_kept(letters) + json.dumps(report).encode()) == []
    chunk = letters.chunks()[0]
    assert (chunk["title"], json.loads(chunk["metadata"])["author"]) == (
        "Letter to [EMAIL]",
        "[PERSON]",
    )
    assert "[PERSON] works for Siemens in Lisbon." in " ".join(c["text"] for c in letters.chunks())


def test_a_value_that_lies_where_a_chunk_would_be_cut_is_redacted(project):
    project.write("a.md", straddling())
    project.run()
    assert sum("1111" in chunk["text"] for chunk in project.chunks()) == 2
    project.run('redact.types=["card"]')
    assert not any("1111" in chunk["text"] for chunk in project.chunks())


def test_turning_redaction_on_says_how_to_erase_the_raw_text_and_that_works(letters):
    letters.run()
    assert found_in(everything_kept(letters)) == RAW
    report = letters.run(ALL_TYPES)
    assert "`recorpus gc --keep 1 --erase`" in report["notices"][1]
    assert found_in(letters.stored_bytes()) == RAW
    gc(letters.store, 1, erase=True)
    assert found_in(everything_kept(letters)) == []


def test_an_unreadable_file_does_not_keep_content_that_was_redacted_otherwise(project):
    project.write("letter.md", LETTER)
    project.write("other.md", article(1))
    project.run()
    code = (
        "import os\nreal = os.open\n"
        "os.open = lambda p, *a, **k: real(os.fsencode(p).replace(b'letter.md', b'x'), *a, **k)"
    )
    report = project.json(
        "run", '--set=redact.types=["email"]', env=patched(project.root, code), code=3
    )
    assert (counts(report), project.paths()) == ({"unchanged": 1, "errors": 1}, ["other.md"])


def test_a_keyed_hash_needs_its_key_which_is_not_stored(project):
    project.write("a.md", "Write to quillon@example.com or to QUILLON@example.com today.")
    settings = ['--set=redact.types=["email"]', "--set=redact.action=hash"]
    assert (
        "RECORPUS_REDACT_KEY"
        in project.cli("run", *project.first_arguments(), *settings, code=2).err
    )
    marks = []
    for key in ("the first secret key", "the second secret key"):
        project.cli("run", *project.first_arguments(), *settings, env={"RECORPUS_REDACT_KEY": key})
        marks.append(
            {word for word in project.chunks()[0]["text"].split() if word.startswith("[EMAIL:")}
        )
    assert len(marks[0]) == len(marks[1]) == 1 < len(marks[0] | marks[1])
    assert b"secret key" not in project.stored_bytes()


def test_with_headers_and_redaction_every_change_costs_its_own_text_and_equals_a_rebuild(letters):
    parts = paragraphs("long", 16)
    letters.write("long.md", "\n\n".join(parts))
    first = letters.run(ALL_TYPES, "context.graph_header=true")["work"]
    assert any("Siemens" in chunk["header"] for chunk in letters.chunks())

    before = {(c["header"], c["text"]) for c in letters.chunks()}
    parts[8] += " UNESCO then wrote to Siemens in Nairobi."
    letters.write("long.md", "\n\n".join(parts))
    work = letters.run()["work"]
    after = {(c["header"], c["text"]) for c in letters.chunks()}
    assert work["chunks_embedded"] == len(after - before) < first["chunks_embedded"] / 2
    assert work["chunks_extracted"] == len(
        {text for _, text in after} - {text for _, text in before}
    )
    assert 1 <= work["passages_screened"] <= 2

    (letters.source / "long.md").rename(letters.source / "moved.md")
    (letters.source / "other.md").unlink()
    gc(letters.store, 1)
    work = letters.run()["work"]
    assert work["chunks_embedded"] == work["chunks_extracted"] == work["passages_screened"] == 0
    letters.assert_equals_rebuild()


def test_a_header_changes_the_vector_and_stays_within_its_budget(project):
    project.settings = EVERYTHING
    project.write(
        "a.md", "Siemens, UNESCO, Canada, Lisbon, Nairobi and Marie Curie met Isaac Newton."
    )
    project.run()
    (plain,) = project.chunks()
    report = project.run("context.graph_header=true", "context.header_tokens=32")
    assert 0 < report["work"]["tokens_embedded"] - plain["tokens"] <= 32
    assert project.chunks()[0]["embedding"] != plain["embedding"]
    assert project.search("Siemens", "dense")[0]["text"] == plain["text"]
    with pytest.raises(UsageError, match="header_tokens adds 32"):
        project.run("chunk.max_tokens=256")
