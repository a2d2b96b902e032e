import re
from unittest.mock import Mock

import pytest
from deltalake import DeltaTable

from driver import EMBEDDING, sums
from prose import article
from recorpus.deliver.export import export
from recorpus.errors import UsageError
from recorpus.store.schemas import RESULTS, TEXTS
from recorpus.upkeep import collect
from recorpus.upkeep.gc import gc


def size(project):
    return sum(size for _, size in project.store.location.walk())


def test_gc_keeps_retained_versions_whole_and_drops_the_rest(anywhere):
    project, exports = anywhere, {}
    project.settings = (*EMBEDDING, "retention.versions=2")
    project.write("keep.md", article(0))
    for n, word in enumerate(["quokka", "wombat", "numbat"], 1):
        project.write("a.md", f"The {word} digs.")
        project.run(*["embed.precision=int8"] * (n == 2))
        exports[n] = sums(project.export())
    assert project.json("gc")["versions_dropped"] == 1
    assert [word in project.stored_bytes() for word in (b"quokka", b"wombat")] == [False, True]
    assert [sums(project.export(n)) for n in (2, 3)] == [exports[2], exports[3]]
    assert len(set(re.findall(rb"vectors/fingerprint=\w+/", project.stored_bytes()))) == 1
    with pytest.raises(UsageError, match="no version 1"):
        project.export(1)
    assert gc(project.store).files_deleted == 0
    assert project.run()["outcome"] == "unchanged"
    project.write("a.md", "The quokka digs.")
    assert project.run()["work"]["chunks_embedded"] == 1
    project.assert_equals_rebuild()


@pytest.fixture
def churned(project):
    project.write("keep.md", article(0))
    for n in range(2):
        project.write("a.md", article(n + 1))
        project.run()
    return project


def test_a_reader_goes_on_while_gc_moves_its_rows(churned):
    expected, snapshot = sums(churned.export()), churned.store.snapshot()
    files = snapshot.lookup(TEXTS).files
    gc(churned.store, 1)
    assert not all(churned.store.location.read(file.name) for file in files)
    export(snapshot, churned.root / "late")
    assert sums(churned.root / "late") == expected


def test_a_gc_that_is_killed_leaves_no_version_without_its_results(churned, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(collect, "repinned", Mock(side_effect=KeyboardInterrupt))
        gc(churned.store, 1)
    churned.rollback(churned.store.versions()[0].number)
    assert gc(churned.store).files_deleted


def test_other_tools_that_hold_old_pins_can_be_spared_until_next_time(churned):
    table = DeltaTable(f"{churned.uri}/texts", version=churned.store.latest.pins["texts"])
    gc(churned.store, 1, spare_readers=True)
    assert table.scan().read_all().num_rows
    assert gc(churned.store).files_deleted


def test_files_and_size_follow_retention_and_not_the_number_of_runs(project):
    project.write("keep.md", article(0))
    sizes = []
    for n in range(1, 25):
        project.write("a.md", article(n))
        project.run()
        assert all(len(project.store.snapshot().files(spec)) <= 8 for spec in RESULTS)
        if n % 12 == 0:
            gc(project.store, 2)
            sizes.append(size(project))
    assert sizes[1] < 1.25 * sizes[0]
    project.write("a.md", "after the logs were trimmed")
    project.run()
    project.assert_equals_rebuild()
