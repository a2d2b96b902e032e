import pyarrow as pa
import pytest

from graph.stores import document
from recorpus.text.mentions import MENTION, RELATION, entity_key


def found(marked):
    (chunk,) = document(marked)
    return chunk.text, chunk.found


@pytest.mark.parametrize(
    "spellings",
    [
        ("OpenAI", "OPENAI", "ＯｐｅｎＡＩ", "Open\u200bAI", "OpenAI™"),
        ("Zoë  Straße", "Zoe\u0308\nSTRASSE", " zoë\u00a0strasse "),
        ("U.S.", "U.S", "US"),
        ("Pat O’Neil", "Pat O'Neil"),
        ("The Wall Street Journal", "Wall Street Journal"),
        ("Apple Inc.", "Apple Inc"),
    ],
)
def test_spellings_of_one_name_share_a_key(spellings):
    assert len(set(map(entity_key, spellings))) == 1


@pytest.mark.parametrize(
    "names", [("The Who", "WHO"), ("C", "C++"), ("Web 2.0", "Web 20"), ("Peña", "Pena")]
)
def test_different_names_keep_different_keys(names):
    assert len(set(map(entity_key, names))) == 2


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("[Erik ten Hag|person]", ["erik", "hag", "ten hag"]),
        ("[Odell Beckham Jr.|person]", ["beckham", "odell"]),
        ("[J. Smith|person]", ["smith"]),
        ("[Mrs. Smith|person]", []),
        ("[Ben and Jerry|person]", []),
        ("[Smith|person]", []),
        ("[Morgan Stanley|organisation]", []),
    ],
)
def test_only_the_full_name_of_a_person_has_short_forms(name, short):
    assert found(name)[1]["mentions"][0]["short_keys"] == short


@pytest.mark.parametrize(
    ("marked", "sentences"),
    [
        ('[A1|x] left. "[B1|x] came!" So [C1|x]', ["A1 left.", '"B1 came!"', "So C1"]),
        ("[A1|x] met Dr. [B1|x] of the U.S. [C1|x].", ["A1 met Dr. B1 of the U.S. C1."] * 3),
        ("[Yahoo! News|x] met [B1|x].", ["Yahoo! News met B1."] * 2),
        ("On [A1|x]\n[B1|x] came\n- [C1|x]", ["On A1", "B1 came", "- C1"]),
        ("[A1|x] " + "went " * 13 + "to\n[B1|x].", ["A1 " + "went " * 13 + "to\nB1."] * 2),
        ("😀[北京|x]很大。[上海|x]也是。", ["😀北京很大。", "上海也是。"]),
    ],
)
def test_a_mention_knows_its_sentence(marked, sentences):
    text, annotated = found(marked)
    assert [
        text[m["sentence_start"] : m["sentence_end"]] for m in annotated["mentions"]
    ] == sentences


def test_annotations_fit_the_stored_types():
    _, annotated = found("[Ann\nLee|person|works_for:1] is at [Acme|organisation].")
    (ann, _), (relation,) = (
        pa.array(annotated[name], kind).to_pylist()
        for name, kind in (("mentions", MENTION), ("relations", RELATION))
    )
    assert None not in [*ann.values(), *relation.values()]
    assert (ann["surface"], ann["start"], ann["end"]) == ("Ann Lee", 0, 7)
    assert (relation["head"], relation["tail"], relation["score"]) == (0, 1, pytest.approx(0.8))
