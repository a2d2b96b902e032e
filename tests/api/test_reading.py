"""Versions, their tables and search, from Python."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest

import recorpus
from driver import EVERYTHING, sums
from recorpus.api import streams


def paths(searchable, query, **options):
    return [hit.path for hit in searchable.search(query, **options)]


def test_streams_hold_the_rows_of_the_export_and_skip_vectors_unasked_for(corpus, project):
    project.settings = EVERYTHING
    project.run()
    version, folder = corpus.open(), project.root / "export"
    version.export(folder)
    assert sums(folder) == sums(project.export())
    files = {"chunks": "corpus", "documents": "documents", "postings": "bm25-postings"}
    files |= {name: f"graph-{name}" for name in ("nodes", "edges", "hyperedges")}
    for name, file in files.items():
        rows = getattr(version, name)().read_all().to_pylist()
        assert rows and rows == pq.read_table(folder / f"{file}.parquet").to_pylist()
    stats, terms = json.loads((folder / "bm25-stats.json").read_text()), version.vocabulary()
    assert [tuple(row.values()) for row in terms.read_all().to_pylist()] == [
        (term, df, stats["idf"][term]) for term, df in stats["df"].items()
    ]
    assert paths(version, "zebra1")[0] == "1.md"

    shutil.rmtree(project.root / "store/vectors")
    version, wanted = recorpus.Corpus(project.uri).open(), ["text", "header", "chunk_id"]
    assert version.chunks(wanted).read_all() == pq.read_table(
        folder / "corpus.parquet", columns=wanted
    )
    with pytest.raises(recorpus.DamagedStore):
        version.chunks().read_all()


def test_a_corpus_follows_the_latest_version_and_an_open_version_stays(corpus, project):
    with pytest.raises(recorpus.RecorpusError, match="Nothing is published"):
        corpus.search("zebra1")
    project.run()
    first, patient = corpus.open(), recorpus.Corpus(project.uri, max_age=3600)
    assert paths(corpus, "zebra1") == paths(first, "zebra1") == paths(patient, "zebra1") == ["1.md"]
    project.write("1.md", "Codeword okapi.")
    project.run()
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(paths, [corpus] * 4, ["okapi"] * 4)) == [["1.md"]] * 4
    assert paths(first, "okapi") == paths(patient, "okapi") == []
    assert [each.number for each in corpus.versions()] == [first.info.number, 2]

    shutil.rmtree(project.uri)
    project.write("1.md", "Codeword quagga.")
    project.run()
    assert [(hit.path, hit.version) for hit in corpus.search("quagga")] == [("1.md", 1)]


def test_a_retracted_document_leaves_every_open_version_and_stream(corpus, project, monkeypatch):
    monkeypatch.setattr(streams, "_BATCH_ROWS", 1)
    project.run()
    first = corpus.open()
    assert paths(first, "zebra1") == paths(corpus, "zebra1") == ["1.md"]
    (under_way := first.chunks()).read_next_batch()
    project.retract("1.md")
    assert paths(first, "zebra1") == paths(corpus, "zebra1") == []
    with pytest.raises(recorpus.RecorpusError, match="was retracted"):
        under_way.read_next_batch()
    documents = first.documents(["path"])
    first.close()
    assert documents.read_all()["path"].to_pylist() == ["0.md", "2.md"]


def test_the_change_feed_keeps_a_copy_equal_until_a_purge_asks_for_a_new_one(corpus, project):
    copy, cursor = {}, None

    def catch_up():
        feed = corpus.changes(cursor)
        for row in feed.read_all().to_pylist():
            copy.pop(row["chunk_id"], None)
            if row.pop("change") != "delete":
                copy[row["chunk_id"]] = row
        assert copy == {row["chunk_id"]: row for row in project.chunks()}
        return int(feed.schema.metadata[b"version"])

    project.run()
    cursor = catch_up()
    project.write("0.md", "Rewritten.")
    project.run()
    project.retract("1.md")
    cursor = catch_up()
    assert cursor == 3
    assert paths(corpus, "zebra2") == ["2.md"]
    project.purge("2.md")
    assert paths(corpus, "zebra2") == []
    with pytest.raises(recorpus.RecorpusError, match=r"changes\(None\)"):
        catch_up()


def test_filters_take_python_values_and_wrong_arguments_are_named(corpus, project):
    project.write("2.md.metadata.json", '{"public": true, "year": 2024}')
    project.run()
    assert paths(corpus, "codeword", where={"public": True, "year": 2024}) == ["2.md"]
    assert paths(corpus, "codeword", where="path=1.*") == ["1.md"]
    for call, message in [
        (lambda: corpus.search("x", mode="fuzzy"), "one of hybrid"),
        (lambda: corpus.search("x", k=0), "at least 1"),
        (lambda: corpus.search("x", where={"group": None}), "one string"),
        (lambda: corpus.search(["x"]), "one string"),
        (lambda: corpus.open(7), "no version 7"),
        (lambda: corpus.open().chunks(["vector"]), "The columns are chunk_id"),
    ]:
        with pytest.raises(recorpus.UsageError, match=message):
            call()
