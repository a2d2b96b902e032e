from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from driver import EMBEDDING, EVERYTHING, patched, sums
from prose import article
from recorpus.progress import Progress
from recorpus.proof.repair import repair
from recorpus.proof.verify import verify
from recorpus.report import Report
from recorpus.store.parquet import write_rows
from recorpus.store.row_hash import row_hashes
from recorpus.store.schemas import TABLES, VECTORS
from recorpus.store.writer import Writer
from recorpus.upkeep.gc import gc


@pytest.fixture
def built(project):
    project.settings = EMBEDDING
    for n in range(3):
        project.write(f"{n}.md", article(n))
        project.run()
    project.before = sums(project.export())
    return project


def checked(project, sample=None):
    return verify(project.store, sample, project.machines, Progress())


def repaired(project):
    dropped = repair(project.store, report := Report(), project.machines)
    assert checked(project, 0)["ok"]
    assert sums(project.export()) == project.before
    return report.progress.work, dropped


def change_vector(project, change, *, rehash=False, hardware=None):
    """Rewrite the last document's first vector: in place, or as if a run had stored it so."""
    target = next(c["embedding"] for c in project.chunks() if c["path"] == "2.md")
    for file in project.store.snapshot().files(VECTORS):
        rows = pq.ParquetFile(path := Path(project.uri, file.name)).read().to_pylist()
        for row in rows:
            if row["embedding"] == target:
                row["embedding"] = change(np.array(target, np.float32))
                row["hardware"] = hardware or row["hardware"]
        table = pa.Table.from_pylist(rows, VECTORS.schema)
        if not rehash:
            pq.write_table(table, path)
            continue
        table = table.set_column(1, "row_hash", row_hashes(VECTORS, table))
        with Writer(project.store) as writer:
            writer.commit(
                VECTORS, [write_rows(writer.location, VECTORS, table, file.fingerprint)], [file]
            )
        gc(project.store)


def flip(vector):
    vector.view(np.uint32)[7] ^= 1
    return vector


def test_a_sound_store_agrees_with_its_rebuild(project):
    project.settings = (*EVERYTHING, "context.graph_header=true")
    for n in range(3):
        project.write(f"{n}.md", article(n))
    project.write("1.md.metadata.json", '{"a": 1}')
    project.write("bad.pdf", "no")
    project.run()
    project.retract("0.md")
    assert [
        (r["ok"], r["documents_compared"]) for r in (checked(project), checked(project, 2))
    ] == [(True, 3), (True, 2)]


def test_one_flipped_bit_in_a_vector_is_named_and_costs_one_embedding(built):
    change_vector(built, flip)
    out = built.cli("verify", "--sample", 0, code=1).out
    assert "damaged   2.md: embedding: vectors/" in out
    assert "`recorpus verify --repair`" in out
    work, dropped = repaired(built)
    assert (work.chunks_embedded, work.files_read, dropped) == (1, 0, [])


def test_one_flipped_bit_on_disk_is_caught_by_any_reader(built):
    path = Path(built.uri, built.store.snapshot().files(VECTORS)[0].name)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    assert "verify --repair" in built.cli("export", built.root / "out", code=1).err
    assert checked(built, 0)["differences"][0]["kind"] == "damaged"
    assert 0 < repaired(built)[0].chunks_embedded < len(built.chunks())


@pytest.mark.parametrize(
    "table", ["texts", "terms", "vectors", "documents", "manifest", "vocabulary"]
)
def test_a_missing_file_is_named_and_repaired_without_a_rebuild(built, table):
    name = built.store.snapshot().files(TABLES[table])[0].name
    built.store.location.delete([name])
    result = checked(built)
    assert (result["ok"], result["differences"][0]["detail"]) == (False, f"{name} is missing")
    assert "--repair" in result["remedy"]
    work, _ = repaired(built)
    assert work.chunks_embedded < (len(built.chunks()) if table == "vectors" else 1)
    assert work.documents_parsed <= (3 if table == "texts" else table == "documents")
    for version in built.store.versions():
        assert built.paths(version.number)


def test_a_changed_source_is_told_from_a_damaged_store(built):
    built.write("0.md", "edited")
    built.write("new.md", "added")
    (built.source / "1.md").unlink()
    result = built.json("verify", "--full", code=1)
    assert [(d["kind"], d["document"], d["detail"]) for d in result["differences"]] == [
        ("source", "main/0.md", "changed"),
        ("source", "main/1.md", "gone or unreadable"),
        ("source", "main/new.md", "new"),
    ]
    assert "The store is sound" in result["remedy"]


def test_a_result_that_matches_its_hash_but_not_a_rebuild_is_named(built):
    change_vector(built, flip, rehash=True)
    assert checked(built, 3)["differences"] == [
        {"kind": "result", "document": "main/2.md", "field": "embedding", "detail": "chunk 0"}
    ]


@pytest.mark.parametrize(("change", "code"), [(flip, 0), (np.negative, 1)])
def test_results_of_other_hardware_are_compared_by_cosine(built, change, code):
    change_vector(built, change, rehash=True, hardware="Another processor")
    out = built.cli("verify", "--full", code=code).out
    assert "made on Another processor" in out
    assert f"The lowest is {'-' * code}1.000000" in out


def test_doctor_passes_a_sound_store_and_says_what_to_do_about_each_problem(built):
    findings = built.json("doctor")["findings"]
    assert {
        "store",
        "conditional writes",
        "source main",
        "corpus engine",
        "embed model",
        "workers",
        "batch invariance",
    } == {f["check"] for f in findings}
    built.store.location.delete([built.store.snapshot().files(VECTORS)[0].name])
    built.source.rename(built.root / "gone")
    batched = """
from recorpus.models.embedder import Embedder
embed = Embedder.embed
Embedder.embed = lambda self, texts: (embed(self, texts)[0] * (1 + len(texts) * 1e-6), 1)
"""
    findings = built.json("doctor", env=patched(built.root, batched), code=1)["findings"]
    problems = {f["check"]: f["detail"] for f in findings if not f["ok"]}
    assert list(problems) == ["store", "source main", "batch invariance"]
    assert "--repair" in problems["store"]
    assert "vectors depend on their batch" in problems["batch invariance"]


def test_doctor_tries_conditional_writes_on_a_bucket(project, bucket):
    project.uri = f"s3://{bucket}/store"
    project.write("a.md", "words")
    assert project.json("doctor", *project.first_arguments())["ok"]
    careless = """
from recorpus.store.bucket import Bucket
call = Bucket._call
Bucket._call = lambda self, method, name, Body, **conditions: call(self, method, name, Body=Body)
"""
    out = project.cli(
        "doctor", *project.first_arguments(), env=patched(project.root, careless), code=1
    ).out
    assert "PROBLEM  conditional writes" in out
