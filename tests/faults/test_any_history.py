"""Whatever happens to a source and a store, a run ends with the bytes of a rebuild."""

import contextlib
import itertools
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from driver import Project, effort, sums
from prose import paragraphs
from recorpus.errors import RecorpusError
from recorpus.plan import columns, files
from recorpus.store.table import Table
from recorpus.store.writer import Writer
from recorpus.upkeep import collect
from recorpus.upkeep.gc import gc

NAMES = st.sampled_from(["a.md", "b.md", "c.txt", "d/a.md", "d/e.md", "f.html"])
# Few paragraphs, so that documents often share text or are equal.
TEXTS = st.lists(
    st.sampled_from([*paragraphs("pool", 6), "# Title", "Mail a@example.com"]), max_size=4
).map("\n\n".join)
RECIPES = st.sampled_from(
    [
        "chunk.max_tokens=64",
        "chunk.max_tokens=40",
        "chunk.overlap=8",
        "chunk.overlap=0",
        'redact.types=["email"]',
        "redact.types=[]",
    ]
)
PICK = st.integers(0, 99)


class Crash(BaseException):
    pass


def history(machines, root, tally):
    class History(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.project = Project(Path(tempfile.mkdtemp(dir=root)), machines)
            self.earlier = []
            self.out = set()
            """The retracted paths, kept apart from the store's own list."""
            self.project.write("a.md", "\n\n".join(paragraphs("pool", 3)))
            self.project.run()

        def teardown(self):
            shutil.rmtree(self.project.root)

        def pick(self, number):
            present = sorted(f for f in self.project.source.rglob("*.*") if f.suffix != ".json")
            return present[number % len(present)] if present else self.project.write("a.md", "x")

        def did(self, step, then_run, *overrides):
            tally[step] += 1
            if then_run:
                self.project.run(*overrides, allow_mass_delete=True, release=True)
                self.project.assert_equals_rebuild()
                assert not self.out & set(self.project.paths())
                tally["checked runs"] += 1

        @rule(name=NAMES, text=TEXTS, run=st.booleans())
        def add_or_edit(self, name, text, run):
            if (file := self.project.source / name).exists():
                self.earlier.append((name, file.read_bytes()))
            self.project.write(name, text)
            self.did("add or edit", run)

        @precondition(lambda self: self.earlier)
        @rule(run=st.booleans())
        def revert(self, run):
            self.project.write(*self.earlier.pop())
            self.did("revert", run)

        @rule(number=PICK, name=NAMES, keep=st.booleans(), run=st.booleans())
        def rename_or_copy(self, number, name, keep, run):
            data = (file := self.pick(number)).read_bytes()
            if not keep:
                file.unlink()
            self.project.write(name, data)
            self.did("copy" if keep else "rename", run)

        @rule(number=PICK, how=st.sampled_from(["delete", "corrupt", "touch"]), run=st.booleans())
        def spoil(self, number, how, run):
            file = self.pick(number)
            self.earlier.append((file.relative_to(self.project.source), file.read_bytes()))
            {
                "delete": file.unlink,
                "touch": file.touch,
                "corrupt": lambda: file.write_bytes(b"\x7fELF" + bytes(99)),
            }[how]()
            self.did(how, run)

        @rule(
            name=NAMES, text=st.sampled_from(['{"tag": 1}', '{"tag": 2}', "{"]), run=st.booleans()
        )
        def describe(self, name, text, run):
            self.project.write(name + ".metadata.json", text)
            self.did("sidecar", run)

        @precondition(lambda self: any(self.project.source.rglob("*.json")))
        @rule(run=st.booleans())
        def remove_sidecar(self, run):
            min(self.project.source.rglob("*.json")).unlink()
            self.did("sidecar removed", run)

        @rule(setting=RECIPES)
        def change_recipe(self, setting):
            self.did("recipe", True, setting)

        @precondition(lambda self: len(self.project.store.snapshot().manifest))
        @rule(number=PICK, erase=st.booleans())
        def retract_or_purge(self, number, erase):
            paths = self.project.store.snapshot().manifest["path"].to_pylist()
            self.out.add(path := paths[number % len(paths)])
            (self.project.purge if erase else self.project.retract)(path)
            assert path not in self.project.paths()
            self.did("purge" if erase else "retract", False)

        @precondition(lambda self: self.out)
        @rule(number=PICK)
        def restore(self, number):
            self.out.remove(path := sorted(self.out)[number % len(self.out)])
            self.project.run(restore=[f"main/{path}"], allow_mass_delete=True, release=True)
            self.did("restore", True)

        @rule(number=PICK)
        def rollback(self, number):
            versions = self.project.store.versions()
            wanted = sums(self.project.export(target := versions[number % len(versions)].number))
            self.project.rollback(target)
            assert sums(self.project.export()) == wanted
            self.did("rollback", False)

        @rule(keep=st.integers(1, 3))
        def collect(self, keep):
            oldest = self.project.store.versions()[-keep:][0].number
            before = self.project.store.snapshot(oldest).manifest
            gc(self.project.store, keep)
            assert self.project.store.snapshot(oldest).manifest == before
            self.project.export()
            self.did("gc", False)

        @rule(commits=st.integers(0, 7), name=NAMES, text=TEXTS)
        def crash(self, commits, name, text):
            """The run ends at a commit, and neither flushes nor cleans up."""
            self.project.write(name, text)
            commit, calls = Table.commit, itertools.count()

            def crashing(*arguments):
                if next(calls) >= commits:
                    raise Crash
                commit(*arguments)

            with (
                mock.patch.object(Table, "commit", crashing),
                mock.patch.object(
                    Writer, "__exit__", lambda writer, *_: writer.lease.release(clean=False)
                ),
                mock.patch.object(machines, "stop"),
                contextlib.suppress(Crash),
            ):
                self.project.run(allow_mass_delete=True, release=True)
            self.did("crash", False)

    return History


def explore(machines, root, steps, number=0):
    # Each history uses only some of the rules, so a short search needs many short ones.
    tally, each = Counter(), min(40, max(8, steps // 12))
    limits = settings(
        max_examples=-(-steps // each),
        stateful_step_count=each,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(number)(history(machines, root, tally)), settings=limits)
    return tally


def test_any_history_ends_with_the_bytes_of_a_rebuild(machines, tmp_path):
    wanted, tally, number = effort("STEPS", 80), Counter(), effort("SEED", 0)
    while (done := tally.total() - tally["checked runs"]) < wanted:
        tally += explore(machines, tmp_path, max(wanted - done, 16), number := number + 1)
    print(f"{done} steps: {dict(tally)}")
    assert tally["checked runs"] > wanted / 10


def trusting_the_name(monkeypatch):
    """The plan takes a file whose name it has cached for unchanged."""
    diff = files.diff

    def careless(found, cache, *arguments, **options):
        stamps = columns.aligned(cache, found)["stamp"]
        return diff(
            columns.put(found, stamp=pc.coalesce(stamps, found["stamp"])),
            cache,
            *arguments,
            **options,
        )

    monkeypatch.setattr(files, "diff", careless)


def ignoring_the_recipe(monkeypatch):
    """The plan takes every stored document for one that was read under today's settings."""
    diff = files.diff

    def careless(found, cache, manifest, readings, *arguments, **options):
        formats = manifest["format"].to_pylist()
        current = pa.array(
            [getattr(readings.get(name), "good", "") for name in formats], pa.string()
        )
        manifest = columns.put(manifest, read_fingerprint=current)
        return diff(found, cache, manifest, readings, *arguments, **options)

    monkeypatch.setattr(files, "diff", careless)


def collecting_too_much(monkeypatch):
    """gc keeps only what the oldest retained version uses."""
    reachable = collect.reachable
    monkeypatch.setattr(collect, "reachable", lambda writer, kept: reachable(writer, kept[:1]))


@pytest.mark.skipif(not effort("PLANTED", 0), reason="slow: set RECORPUS_TEST_PLANTED=1")
@pytest.mark.parametrize("plant", [trusting_the_name, ignoring_the_recipe, collecting_too_much])
def test_a_planted_bug_is_found(machines, tmp_path, monkeypatch, plant):
    plant(monkeypatch)
    with pytest.raises((AssertionError, RecorpusError, ValueError)) as caught:
        explore(machines, tmp_path, 480, 1)
    print(repr(caught.value)[:300])
