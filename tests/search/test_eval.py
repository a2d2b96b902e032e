import json
from math import log2

import pytest
from openpyxl import Workbook

from driver import Project
from recorpus.errors import UsageError
from recorpus.search.evaluation import evaluate, metrics
from recorpus.search.judgments import Judgment, read_judgments
from recorpus.search.relevance import relevant

SENTENCES = [f"Sentence {n} tells of the keeper’s lamp number {n}." for n in range(30)]
EXPECTED = {
    "Café, oil?": [Judgment("a.md"), Judgment("b.md", 'He said "no"; twice')],
    "lamp": [Judgment("", "the wick")],
}
ROWS = [
    ["Query", "Notes", "Path", "Evidence"],
    ["Café, oil?", "", "a.md", ""],
    ["", "merged", "b.md", 'He said "no"; twice'],
    ["lamp", "", "", "the wick"],
]
RECORDS = [
    {"query": "Café, oil?", "paths": ["a.md"]},
    {"question": "lamp", "evidence_list": [{"title": "Lamps", "fact": "the\nwick"}]},
    {"query": "Café, oil?", "path": "b.md", "evidence": 'He said "no"; twice'},
]


@pytest.fixture(scope="module")
def shelf(tmp_path_factory, machines):
    """Version 2 has other cuts. For "apple", BM25 gives a, b, c."""
    project = Project(tmp_path_factory.mktemp("shelf"), machines)
    for name, apples in (("a", 3), ("b", 2), ("c", 1), ("d", 0)):
        project.write(f"fruit/{name}.txt", "apple " * apples + f"pear{name} " * (4 - apples))
    project.write("long.txt", " ".join(SENTENCES))
    project.run()
    project.run("chunk.max_tokens=40", "chunk.overlap=12")
    return project


@pytest.mark.parametrize(
    ("ranks", "k", "expected"),
    [
        ([1], 10, (1, 1, 1)),
        ([None, None], 10, (0, 0, 0)),
        ([3], 10, (1, 0.5, 1 / 3)),
        ([4, None, 2], 5, (2 / 3, (0.63093 + 0.43068) / 2.13093, 0.5)),
        ([1, 1], 10, (1, 1, 1)),
        ([1, 2, None], 2, (2 / 3, 1, 1)),
        ([2, 2], 2, (1, 0.63093 / 1.63093, 0.5)),
    ],
)
def test_metrics_have_their_worked_values(ranks, k, expected):
    assert tuple(metrics(ranks, k).values()) == pytest.approx(expected, abs=1e-5)


def test_the_command_scores_a_version_and_names_what_it_cannot_use(shelf, tmp_path):
    records = [
        {"query": "apple", "paths": ["fruit\\b.txt", "main:fruit/d.txt"]},
        {"query": "peard", "evidence": ["PEARD  peard", "not in any document"]},
        {"query": "unanswerable", "evidence": []},
    ]
    (file := tmp_path / "queries.jsonl").write_text("\n".join(map(json.dumps, records)))
    result = shelf.json("eval", file, "--per-query", "--version", 1)
    ideal = 1 + 1 / log2(3)
    assert result["modes"]["bm25"] == pytest.approx(
        {"recall": 0.5, "ndcg": (1 / log2(3) / ideal + 1 / ideal) / 2, "mrr": 0.75}
    )
    assert [row["modes"]["bm25"]["ranks"] for row in result["per_query"]] == [[2, None], [1, None]]
    assert (result["version"], result["unjudged"]) == (1, ["unanswerable"])
    assert [one["evidence"] for one in result["unmatched"]] == ["not in any document"]
    plain = shelf.cli("eval", file, "-k", 1, "--where", "path=fruit/[bd]*", "--mode", "bm25")
    assert plain.out.splitlines()[-1].split() == ["bm25", "0.500", "1.000", "1.000"]
    assert "not in any document" in plain.err and "unanswerable" in plain.err


@pytest.mark.parametrize("version", [1, 2])
def test_evidence_is_found_wherever_the_cuts_fall(shelf, version):
    texts = {c["ordinal"]: c["text"] for c in shelf.chunks(version) if c["path"] == "long.txt"}
    passages = [" ".join(SENTENCES[n : n + 3]).replace("’", "'") for n in range(28)]
    judgments = [Judgment(evidence=passage) for passage in passages]
    elsewhere = Judgment("fruit/a.txt", passages[0])
    found = relevant(shelf.store.snapshot(version), [*judgments, elsewhere])
    for n, judgment in enumerate(judgments):
        held = [sum(s in texts[at] for s in SENTENCES[n : n + 3]) for *_, at in found[judgment]]
        assert held and min(held) >= 1
    assert not found[elsewhere]


def test_judgments_for_another_corpus_are_refused(shelf):
    with pytest.raises(UsageError, match=r"No judgment matches.*source/long\.txt"):
        evaluate(shelf.store.snapshot(), {"lamp": [Judgment("source/long.txt")]})


@pytest.mark.parametrize(
    ("name", "separator", "encoding"),
    [("q.csv", ",", "utf-8-sig"), ("q.CSV", ";", "cp1252"), ("q.txt", "\t", "utf-16")],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, separator, encoding):
    quoted = [separator.join('"' + cell.replace('"', '""') + '"' for cell in row) for row in ROWS]
    lines = ["Test questions", "", *quoted, separator * 3]
    (tmp_path / name).write_bytes("\r\n".join(lines).encode(encoding))
    assert read_judgments(tmp_path / name) == EXPECTED


def test_workbooks_json_and_json_lines_read_the_same(tmp_path):
    book = Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save(tmp_path / "q.xlsx")
    (tmp_path / "q.json").write_text(json.dumps(RECORDS, indent=2), "utf-16")
    (tmp_path / "q.jsonl").write_text("\r\n\r\n".join(map(json.dumps, RECORDS)), "utf-8-sig")
    for file in tmp_path.iterdir():
        assert read_judgments(file) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"query": "a", "path": "b"}\n{"query": oops}', "line 2 is not JSON"),
        ('{"q": "a"}', "entry 1 has no `query`"),
        ('{"query": "a", "paths": [7]}', "not text"),
        ('{"query": "a", "evidence": [{"title": "b"}]}', "evidence with no"),
        ('{"query": "a", "answer": "b"}', "No query in"),
        ("query,answer\na,b", "no header row"),
        ("query,path\nred, or blue,a.md", "more cells than the header"),
        ("", "no header row"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "queries").write_text(content)
    with pytest.raises(UsageError, match=cause):
        read_judgments(tmp_path / "queries")
