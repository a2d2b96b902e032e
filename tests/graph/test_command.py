import json
import subprocess
import sys

import pytest

from graph.stores import document, publish


@pytest.fixture(scope="module")
def graph(spark, tmp_path_factory):
    store = tmp_path_factory.mktemp("command") / "store"
    publish(spark, store, {"a": document("Nobody came.")})
    story = (
        "[Ann Lee|person|works_for:1] joined [Acme|organisation]. "
        + "[Lee|person] met [Bo\x1bcat|person]. " * 3
        + "[Solo|person] slept."
    )
    publish(spark, store, {"a.md": document(story), "b.md": document("[Lee|person] ran.")})
    command = [sys.executable, "-m", "recorpus", "graph", "--store", store]
    return lambda *words: subprocess.run([*command, *words], capture_output=True, text=True)


def test_relations_come_first_and_each_neighbour_has_its_passages(graph):
    found = json.loads(graph("ANN  lee", "--json").stdout)
    assert [(n["name"], n["direction"], n["support"]) for n in found["neighbours"]] == [
        ("Acme", "out", 1),
        ("Bo\x1bcat", "both", 3),
        ("Acme", "both", 1),
    ]
    assert found["neighbours"][0]["evidence"][0]["text"] == "Ann Lee joined Acme."
    assert [place["text"] for place in found["entity"]["evidence"]] == ["Ann Lee", *["Lee"] * 3]
    assert json.loads(graph(found["entity"]["id"], "--json").stdout) == found


def test_text_reaches_the_terminal_without_control_characters(graph):
    result = graph("Ann Lee", "-k", "2")
    assert "-works_for-> Acme (organisation)" in result.stdout
    assert r"a.md: Lee met Bo\x1bcat." in result.stdout
    assert "\x1b" not in result.stdout
    assert "1 more edge" in result.stderr


def test_a_shared_name_points_to_its_other_bearers(graph):
    shown = graph("Lee").stdout
    assert "also stands for: Ann Lee" in shown
    assert "b.md: Lee" in shown


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["Anne Lee"], 1, 'Did you mean "Ann Lee"?'),
        (["zzz"], 1, 'No entity is named "zzz".\n'),
        (["Ann Lee", "--version", "1"], 1, "Version 1 has no entities"),
        ([" "], 2, "Give the name"),
    ],
)
def test_a_name_that_is_not_there_gets_a_message(graph, words, code, message):
    result = graph(*words)
    assert (result.returncode, result.stdout) == (code, "")
    assert message in result.stderr
