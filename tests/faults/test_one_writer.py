import contextlib
import itertools
import json
import time

import pytest

from driver import patched, sums
from prose import article
from recorpus.errors import StoreBusy
from recorpus.store import lease
from recorpus.store.folder import Folder
from recorpus.store.schemas import TABLES
from recorpus.store.table import Table
from recorpus.store.writer import Writer


def expire_lease(project):
    location = project.store.location
    location.write(
        lease.NAME, json.dumps(json.loads(location.read(lease.NAME)) | {"expires": 0}).encode()
    )


def test_of_two_runs_that_start_together_one_publishes_and_the_other_exits_4(anywhere):
    anywhere.write("a.md", article(1))
    slow = patched(
        anywhere.root,
        "import time, recorpus.formats.markdown as m\nread = m.read\n"
        "m.read = lambda d: (time.sleep(3), read(d))[1]",
    )
    runs = [anywhere.start("run", *anywhere.first_arguments(), env=slow) for _ in range(2)]
    errors = [run.communicate()[1] for run in runs]
    assert sorted(run.returncode for run in runs) == [0, 4], errors
    assert [version.number for version in anywhere.store.versions()] == [1]


def test_readers_need_no_lease_and_writers_of_every_kind_do(project):
    project.write("a.md", "words")
    project.run()
    with Writer(project.store):
        assert project.search("words")
        assert project.run(dry_run=True)["outcome"] == "dry-run"
        for command in (["gc"], ["rollback", 1], ["retract", "a.md"], ["purge", "a.md", "--yes"]):
            assert "Another run holds the store" in project.cli(*command, code=4).err


def test_a_lease_held_on_another_host_is_honoured_until_it_ends(anywhere):
    anywhere.write("a.md", "words")
    anywhere.run()
    holder = {"token": "elsewhere", "host": "far-away", "pid": 1, "expires": time.time() + 60}
    anywhere.store.location.write(lease.NAME, json.dumps(holder).encode())
    with pytest.raises(StoreBusy, match="far-away"):
        anywhere.run()
    expire_lease(anywhere)
    assert anywhere.run()["outcome"] == "unchanged"


@pytest.mark.parametrize("landed", [True, False])
@pytest.mark.parametrize("which", [1, 2], ids=["taking", "releasing"])
def test_a_failed_write_of_the_lease_does_not_hold_up_the_next_run(
    project, monkeypatch, which, landed
):
    project.write("a.md", "words")
    project.run()
    swap, calls = Folder.swap, itertools.count(1)

    def failing(*arguments):
        if next(calls) != which:
            return swap(*arguments)
        if landed:
            swap(*arguments)
        raise OSError(5, "Input/output error")

    monkeypatch.setattr(Folder, "swap", failing)
    writer = Writer(project.store)
    with contextlib.suppress(OSError), writer:
        pass
    assert project.run()["outcome"] == "unchanged"


def test_a_holder_keeps_its_lease_for_longer_than_its_term(project, monkeypatch):
    monkeypatch.setattr(lease, "SECONDS", 1.2)
    with Writer(project.store):
        time.sleep(1.8)
        with pytest.raises(StoreBusy):
            Writer(project.store).__enter__()


@pytest.mark.parametrize("table", ["texts", "manifest", "versions"])
@pytest.mark.parametrize("successor_publishes", [True, False])
def test_a_run_that_stalls_past_its_last_check_publishes_nothing_and_harms_nothing(
    anywhere, monkeypatch, table, successor_publishes
):
    project = anywhere
    project.write("a.md", article(1))
    project.run()
    project.write("a.md", article(2))
    commit, seen = Table.commit, {}

    def stalling(self, *arguments):
        if self.spec == TABLES[table] and not seen:
            seen["stalled"] = True
            expire_lease(project)
            project.write("a.md", article(3 if successor_publishes else 1))
            seen["report"] = project.json("run")
            seen["export"] = sums(project.export())
        commit(self, *arguments)

    monkeypatch.setattr(Table, "commit", stalling)
    with pytest.raises(StoreBusy, match="stalled"):
        project.run()
    assert project.store.latest.number == seen["report"]["version"] == 1 + successor_publishes
    assert sums(project.export()) == seen["export"]
    project.write("a.md", article(2))
    project.run()
    project.assert_equals_rebuild()


def test_a_worker_with_other_code_fails_the_run(project):
    project.write("a.md", "words")
    other = "import sys, recorpus.text.rules as rules\nrules.TERMS += '-m' not in sys.orig_argv"
    assert (
        "A worker's terms stage differs"
        in project.cli(
            "run", *project.first_arguments(), env=patched(project.root, other), code=1
        ).err
    )
    assert project.store.latest is None
