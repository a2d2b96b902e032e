import json
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

from driver import EVERYTHING, Project, counts, sums
from prose import article, paragraphs
from recorpus.store.schemas import TABLES
from recorpus.view import documents

ODD_NAMES = [
    *("a b.md", "100%.md", "%20.md", "#1.md", "why?.md", "a+b.md", "\"q'.md", "two\nlines.md"),
    *("e\u0301.md", "\u00e9.md", "LOUD.MD", "[x]*.md", "back\\slash.md", "\\xff.md", "日本語.md"),
]


def test_equal_names_in_two_folders_and_two_sources_are_separate_documents(project):
    project.write("x/a.md", "the same words")
    project.write("y/a.md", "the same words")
    project.run(
        *(f"sources.{name}.uri={project.source / name}" for name in "xy"),
        f"sources.main.uri={project.source}",
    )
    chunks = project.chunks()
    assert [(c["source"], c["path"]) for c in chunks] == [
        ("main", "x/a.md"),
        ("main", "y/a.md"),
        ("x", "a.md"),
        ("y", "a.md"),
    ]
    assert len({chunk["chunk_id"] for chunk in chunks}) == 4


def test_a_worker_parses_each_content_once_however_many_batches_hold_it(project, monkeypatch):
    monkeypatch.setattr("recorpus.workers.reader._BATCH_BYTES", (1, 1))
    for n in range(12):
        project.write(f"{n:02}.md", article(n % 2))
    for forced in (False, True):
        work = project.run("workers.cpus=1", force=forced)["work"]
        assert (work["files_read"], work["documents_parsed"]) == (12, 2)
    project.assert_equals_rebuild()


def test_odd_names_are_ingested_and_found_again_unchanged(project):
    names = [*ODD_NAMES, os.fsdecode(b"\xff.md"), os.fsdecode(b"caf\xe9/a.md")]
    for n, name in enumerate(names):
        project.write(name, f"text {n}")
    assert counts(project.run()) == {"new": len(names)}
    report = project.run()
    assert (counts(report), report["work"]["files_read"]) == ({"unchanged": len(names)}, 0)
    assert set(project.paths()) == {*ODD_NAMES, "\\x5cxff.md", "caf\\xe9/a.md"}


def test_links_fifos_and_a_store_inside_the_source_are_left_alone(project, tmp_path):
    project.uri = str(project.source / "the store")
    project.write("a.md", "words")
    (tmp_path / "outside.md").write_text("secret")
    (project.source / "out.md").symlink_to(tmp_path / "outside.md")
    (project.source / "loop").symlink_to(project.source)
    os.mkfifo(project.source / "pipe.md")
    assert counts(project.run()) == {"new": 1, "skipped": 3}
    assert counts(project.run()) == {"unchanged": 1, "skipped": 3}
    assert project.paths() == ["a.md"]


def test_a_store_may_have_any_name(tmp_path, machines):
    project = Project(tmp_path, machines, store=str(tmp_path / "a b%20#[c]*é"))
    project.write("a.md", article(1))
    project.run()
    project.assert_equals_rebuild()


def test_more_than_a_thousand_chunks_are_in_numeric_order_and_keep_their_ids(project):
    parts = paragraphs("book", 1500)
    project.write("book.md", "\n\n".join(parts))
    project.run()
    before = project.chunks()
    assert len(before) > 1000
    assert [chunk["ordinal"] for chunk in before] == list(range(len(before)))
    assert " ".join(c["text"] for c in before).split() == " ".join(parts).split()
    project.write("book.md", "\n\n".join(["A new opening paragraph.", *parts]))
    project.run()
    assert len({c["chunk_id"] for c in project.chunks()} - {c["chunk_id"] for c in before}) <= 2


def test_a_repeated_paragraph_has_an_id_for_each_occurrence(project):
    project.write("a.md", "\n\n".join(paragraphs(3, 1) * 500))
    project.run()
    chunks = project.chunks()
    assert (
        len({c["chunk_id"] for c in chunks}) == len(chunks) > 100 > len({c["text"] for c in chunks})
    )


def test_seed_zone_locale_workers_and_partitions_do_not_show(project, tmp_path, machines):
    project.settings = EVERYTHING
    for n, name in enumerate(["b.md", "B.md", "é.md", "z/a.md", "z.md", "İ.md"]):
        project.write(name, article(n) + "\nİSTANBUL, straße and 東京.\n")
    project.run()
    other = Project(tmp_path / "other", machines)
    environment = {
        "PYTHONHASHSEED": "4242",
        "TZ": "Asia/Kathmandu",
        "LC_ALL": "POSIX",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }
    other.cli(
        "run",
        *project.first_arguments(),
        "--set=workers.cpus=3",
        "--set=corpus.partitions=7",
        env=environment,
    )
    other.cli("export", tmp_path / "out", env=environment | {"PYTHONHASHSEED": "1"})
    assert sums(tmp_path / "out") == sums(project.export())


def test_an_export_is_the_same_in_however_many_windows(project, monkeypatch):
    for n in range(12):
        project.write(f"{n}.md", article(n))
    project.run()
    whole = sums(project.export())
    monkeypatch.setattr(documents, "_WINDOW_CHUNKS", 7)
    assert sums(project.export()) == whole


def test_shards_hold_the_same_rows_and_replace_an_earlier_export(project, tmp_path):
    project.write("a.md", article(1, 12) + "\nA line\u2028separator.")
    project.run()
    folder = project.export()
    lines = (folder / "corpus.jsonl").read_text().splitlines()
    (folder / "mine.txt").write_text("kept")
    project.cli("export", folder, "--shard-rows", 4)
    shards = sorted(folder.glob("corpus*.jsonl"))
    assert [line for shard in shards for line in shard.read_text().splitlines()] == lines
    assert [json.loads(line)["ordinal"] for line in lines] == list(range(len(lines)))
    assert [len(pq.read_table(f)) for f in sorted(folder.glob("corpus*.parquet"))][:2] == [4, 4]
    assert (folder / "mine.txt").exists()


@pytest.mark.parametrize("name", TABLES)
def test_every_table_is_an_ordinary_delta_table(built_once, name):
    table = DeltaTable(f"{built_once.uri}/{name}")
    assert (table.protocol().min_reader_version, table.protocol().min_writer_version) == (1, 2)
    rows = pa.table(table.scan())
    assert rows.schema.names[: len(TABLES[name].schema)] == TABLES[name].schema.names
    if name in ("texts", "vectors", "mentions", "documents", "manifest", "nodes", "versions"):
        assert len(rows)


@pytest.fixture(scope="module")
def built_once(tmp_path_factory, machines):
    project = Project(tmp_path_factory.mktemp("tables"), machines, EVERYTHING)
    project.write("a.md", article(1))
    project.run()
    return project
