from graph.stores import document
from recorpus.view.profile import profile


def test_the_profile_counts_terms_entities_languages_and_duplicates(build):
    story = document("[Ann|person|works_for:1] joined [Acme|organisation].\n\nAll rights kept.", 1)
    other = document("[Ann|person] met [Bo|person] and [Ann|person].\n\nAll rights kept.", 1)
    found = profile(build({"en/a": story, "en/copy": story, "de/b": other}))

    assert (found["documents"], found["chunks"], found["formats"]) == (3, 6, {"text": 3})
    assert [(row["language"], row["documents"]) for row in found["languages"]] == [
        ("en", 2),
        ("de", 1),
    ]
    assert found["terms"]["top"][0] == {"term": "ann", "df": 3, "occurrences": 4}
    assert (found["terms"]["distinct"], found["terms"]["occurrences"]) == (9, 20)
    assert [row["readability"] is None for row in found["languages"]] == [False, True]
    assert found["entities"]["types"] == {"organisation": 1, "person": 2}
    assert [(e["name"], e["mentions"]) for e in found["entities"]["top"]] == [
        ("Ann", 4),
        ("Acme", 2),
        ("Bo", 1),
    ]
    assert found["co_occurrence"]["top"][0] == {
        "head": "Acme",
        "tail": "Ann",
        "support": 2,
        "documents": 2,
    }
    assert found["relations"]["types"] == {"works_for": 1}

    (copies,) = found["duplicates"]["documents"]["top"]
    assert [place["path"] for place in copies["paths"]] == ["en/a", "en/copy"]
    repeats = found["duplicates"]["chunks"]
    assert repeats["surplus"] == 3
    assert repeats["top"][0] == {"chunks": 3, "documents": 3, "excerpt": "All rights kept."}
