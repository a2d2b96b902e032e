"""A store that the first release wrote keeps opening.

`released.tar.xz` was made by commit abec420 in /srv/corpus, and is never made again:

    recorpus run source --store store --set embed.model=none --set extract.model=none
    recorpus retract mistake.md --store store
    recorpus export export --store store
"""

import tarfile
from pathlib import Path

import pytest

from driver import counts
from recorpus.page import render
from recorpus.progress import Progress
from recorpus.proof.verify import verify
from recorpus.status import status
from recorpus.upkeep.gc import gc


@pytest.fixture
def released(project):
    with tarfile.open(Path(__file__).with_name("released.tar.xz")) as archive:
        archive.extractall(project.root, filter="data")
    return project


def contents(folder):
    found = {file.name: bytearray(file.read_bytes()) for file in folder.iterdir()}
    del found["graph-hyperedges.sqlite"][96:100]  # The version of this machine's SQLite.
    return found


def test_it_is_read_and_exports_the_bytes_that_it_did_then(released):
    then = contents(released.root / "export")
    assert contents(released.export()) == then
    assert contents(released.export(1)) == then
    assert [hit["path"] for hit in released.search("ferries", where=["team=weather"])] == [
        "rain.md"
    ]
    assert [error["path"] for error in status(released.store)["errors"]] == ["broken.pdf"]
    assert "broken.pdf" in render(released.store)


def test_it_takes_further_runs_and_upkeep(released):
    released.run(source=str(released.source), relocate=True)
    released.write("glass.md", "Glass is made from sand.")
    assert counts(released.run()) == {"new": 1, "unchanged": 2, "skipped": 1, "errors": 1}
    released.assert_equals_rebuild()
    assert verify(released.store, None, released.machines, Progress())["ok"]

    assert b"filed by mistake" in released.stored_bytes()
    released.purge("mistake.md")
    assert b"filed by mistake" not in released.stored_bytes()
    released.rollback(2)
    gc(released.store, keep=1)
    assert contents(released.export()) == contents(released.root / "export")
