import pytest

from graph.stores import document
from recorpus.corpus.aliases import spellings
from recorpus.errors import UsageError
from recorpus.view.graph import Graph, changed_entities


def entities(snapshot):
    return {node["name"]: node for node in Graph(snapshot).entities.to_pylist()}


def mentions(snapshot):
    return {name: node["mentions"] for name, node in entities(snapshot).items()}


def test_a_surname_goes_to_the_one_full_name_of_its_own_document(build):
    snapshot = build(
        {
            "one": document("[Lee|person] spoke.\n\n[Ann Lee|person] left. [Lee|misc] won.", 1),
            "two": document("[Bo Lee|person] came. [Lee|person] went."),
            "both": document("[Ann Lee|person] met [Bo Lee|person]. [Lee|person] laughed."),
        }
    )
    assert mentions(snapshot) == {"Ann Lee": 4, "Bo Lee": 3, "Lee": 1}


def test_a_place_is_not_taken_for_a_person_of_that_name(build):
    snapshot = build({"a": document("[Michael Jordan|person] flew to [Jordan|location].")})
    assert mentions(snapshot) == {"Michael Jordan": 1, "Jordan": 1}


def test_the_recipe_names_an_entity_and_outranks_the_surname_rule(build):
    snapshot = build(
        {"a": document("[Ann Ford|person] of [Ford|person] and [F.M.C.|organisation].")},
        aliases={"Ford Motor": ["Ford", "FMC", "The Blue Oval"], "Absent": ["Gone"]},
    )
    assert mentions(snapshot) == {"Ann Ford": 1, "Ford Motor": 2}
    assert "The Blue Oval" in entities(snapshot)["Ford Motor"]["aliases"]


def test_the_recipe_names_a_person_whom_the_text_mostly_calls_by_surname(build):
    text = "[Bill Gates|person] spoke. " + "[Gates|person] left. " * 3
    snapshot = build({"a": document(text)}, aliases={"William Gates": ["Bill Gates"]})
    assert mentions(snapshot) == {"William Gates": 4}


def test_a_longer_surname_is_no_second_person(build):
    text = "[Kevin De Bruyne|person] shot. [De Bruyne|person] ran. [Bruyne|person] fell."
    assert mentions(build({"a": document(text)})) == {"Kevin De Bruyne": 3}


def test_a_name_with_a_word_before_it_does_not_take_in_the_name(build):
    text = "[Singer Taylor Swift|person] came. [Taylor Swift|person] sang."
    assert mentions(build({"a": document(text)})) == {"Singer Taylor Swift": 1, "Taylor Swift": 1}


def test_an_abbreviation_is_not_short_for_a_person(build):
    text = "[QB Frank Harris|person] threw. Another [QB|person] ran. [HARRIS|person]: Yes."
    assert mentions(build({"a": document(text)})) == {"QB Frank Harris": 2, "QB": 1}


def test_pieces_of_a_name_that_the_document_has_whole_are_one_mention(build):
    snapshot = build(
        {
            "a": document(
                "[Sam Bankman-Fried|person] ran it. [Bankman-Fried|person] left. "
                "[Bankman|organisation]-[Fried|person|founded:1] made [FTX|organisation]."
            ),
            "b": document("[Bankman|person]-[Fried|person] talks. So [Bankman|x] and [Fried|x]."),
        }
    )
    assert mentions(snapshot) == {"Sam Bankman-Fried": 3, "FTX": 1, "Bankman": 2, "Fried": 2}
    assert entities(snapshot)["Sam Bankman-Fried"]["strength"] == 2


def test_a_function_word_is_no_entity_unless_it_is_in_capitals(build):
    text = "[The|x|part_of:1] [Verge|x] says [Us|x] and [IT|x] and the [US|x]."
    assert set(mentions(build({"a": document(text)}))) == {"Verge", "IT", "US"}


@pytest.mark.parametrize(
    "aliases", [{"A1": ["x"], "B1": ["X"]}, {"A1": ["B1"], "B1": ["C1"]}, {"A1": [" "]}]
)
def test_aliases_that_contradict_or_are_blank_are_refused(aliases):
    with pytest.raises(UsageError, match=r"graph\.aliases"):
        spellings(aliases)


def test_name_and_type_follow_the_majority_while_the_id_stays(build):
    first = {"a": document("[APPLE|product] fell.")}
    before = entities(build(first))["APPLE"]
    after = entities(build(first | {"b": document("[Apple|organisation] rose. " * 2)}))["Apple"]
    assert (before["type"], after["type"]) == ("product", "organisation")
    assert before["id"] == after["id"]


def test_text_that_two_chunks_overlap_counts_once(build):
    text = "\n\n".join(["[Ann|person|knows:1] met [Bo|person]."] * 5)
    whole, overlapping = (build({"a": chunks}) for chunks in (document(text), document(text, 2, 1)))
    assert mentions(overlapping) == {"Ann": 5, "Bo": 5}
    assert not any(changed_entities(whole, overlapping).values())
    assert whole.version.totals["hyperedges"] == 10 == overlapping.version.totals["hyperedges"]


def test_a_diff_names_the_entities_that_came_went_or_changed(build):
    calm = document("[Calm|x] met [Still|x].")
    old = build({"a": document("[A1|x] met [B1|x]. [C1|x] met [D1|x]. [Gone|x]."), "b": calm})
    new = build({"a": document("[A1|x] met [C1|x]. [B1|x] met [D1|x]. [New|x]."), "moved": calm})
    assert changed_entities(old, new) == {
        "added": ["New"],
        "removed": ["Gone"],
        "changed": ["A1", "B1", "C1", "D1"],
    }
