from graph import samples
from graph.stores import document
from recorpus.hashing import input_hash
from recorpus.store.derived import HEADERS

STORY = document(
    "[Ann Lee|person|works_for:1] joined [Acme|organisation].\n\n"
    "Nothing happened.\n\n"
    "In [Oslo|location] [Lee|person|located_in:1] saw [Oslo|location] and [Bo|person].",
    1,
)


def headers(snapshot):
    rows = snapshot.read(HEADERS).sort_by("ordinal").to_pylist()
    return {row["text_hash"]: row["header"].splitlines() for row in rows}


def test_a_header_names_entities_then_triples_with_the_nearest_first(build):
    first, second, third = headers(build({"a": STORY}, headers=True)).values()
    assert first == [
        "Ann Lee (person)",
        "Acme (organisation)",
        "Ann Lee works for Acme",
        "Ann Lee located in Oslo",
        "Acme appears with Ann Lee",
    ]
    assert second == []
    assert third[:5] == [
        "Oslo (location)",
        "Ann Lee (person)",
        "Bo (person)",
        "Ann Lee located in Oslo",
        "Ann Lee works for Acme",
    ]


def test_no_other_document_changes_a_header(build):
    alone = headers(build({"a": STORY}, headers=True))
    other = document("[ANN LEE|product|part_of:1] in [ACME|location]. " * 9)
    assert alone.items() < headers(build({"moved": STORY, "b": other}, headers=True)).items()


def test_every_chunk_of_every_distinct_document_has_one_bounded_header(sample):
    rows = sample.read(HEADERS).to_pylist()
    distinct = {tuple(chunks) for chunks in samples.corpus(0).values()}
    assert len(rows) == len({(r["document_key"], r["ordinal"]) for r in rows})
    assert len(rows) == sum(map(len, distinct))
    assert all(r["input_hash"] == input_hash(r["text_hash"], r["header"]) for r in rows)
    assert max(len(r["header"].splitlines()) for r in rows) == 8 + 6


def test_without_an_extractor_headers_are_empty(build):
    assert list(headers(build({"a": STORY}, headers=True, extract=False)).values()) == [[]] * 3
