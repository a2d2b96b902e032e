import itertools
import json
import random
import runpy
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from deltalake import DeltaTable
from safetensors.numpy import load_file, save_file

from driver import EMBEDDING, MINILM, effort, patched, sums
from prose import article
from recorpus.errors import RecorpusError
from recorpus.machines import Machines
from recorpus.models.identity import identify, locate
from recorpus.proof import integrity
from recorpus.store.bucket import Bucket
from recorpus.store.folder import Folder

WRITES = [
    (Folder, "write"),
    (Bucket, "write"),
    (Bucket, "_call"),
    (DeltaTable, "create_write_transaction"),
]
# Every process numbers its writes through one file, and fails the one that another file names.
FAILING = """
import os
from recorpus.store.bucket import Bucket
from recorpus.store.folder import Folder

def failing(write):
    def wrapped(*arguments, **options):
        with open({folder!r} + "/count", "ab", buffering=0) as count:
            count.write(b".")
            number = count.tell()
        with open({folder!r} + "/target") as file:
            target = file.read()
        if target == f"before {{number}}":
            raise OSError(28, "No space left on device")
        result = write(*arguments, **options)
        if target == f"after {{number}}":
            raise OSError(5, "Input/output error")
        return result
    return wrapped

if __name__ == "sitecustomize":
    Folder.write, Bucket.write = failing(Folder.write), failing(Bucket.write)
"""


class StayingWarm(Machines):
    """Starting the processes again after each fault would take most of the test's time."""

    def stop(self):
        pass


def assert_whole(project, acceptable):
    assert sums(project.export()) in acceptable
    assert integrity.damaged(project.store.snapshot()) == []


def test_a_fault_at_each_write_in_turn_tears_nothing_and_needs_no_clean_up(anywhere, monkeypatch):
    project, folder = anywhere, anywhere.root
    count, target = folder / "count", folder / "target"
    target.write_text("")
    environment = patched(folder, FAILING.format(folder=str(folder)))
    failing = runpy.run_path(
        str(Path(environment["PYTHONPATH"].split(":")[0], "sitecustomize.py"))
    )["failing"]
    monkeypatch.setenv("PYTHONPATH", environment["PYTHONPATH"])
    for owner, name in WRITES:
        monkeypatch.setattr(owner, name, failing(getattr(owner, name)))
    project.machines = machines = StayingWarm(keep_warm=True)
    project.write("keep.md", article(0))
    project.write("a.md", article("first"))
    project.run()

    stride, failures = effort("FAULT_STRIDE", 5), 0
    try:
        for step in itertools.count(random.Random(project.uri[:3]).randrange(stride), stride):
            number, moment = step // 2 + 1, ["before", "after"][step % 2]
            old = sums(project.export())
            project.write("a.md", article(step))
            count.write_text("")
            target.write_text(f"{moment} {number}")
            try:
                project.run()
            except (RecorpusError, OSError):
                failures += 1
            target.write_text("")
            if count.stat().st_size < number:
                break
            during = sums(project.export())
            project.run()
            assert during in (old, sums(project.export()))
            assert integrity.damaged(project.store.snapshot()) == []
            assert project.chunks()[0]["title"] == f"Notes {step}"
        project.assert_equals_rebuild()
    finally:
        Machines.stop(machines)
    print(f"{number - 1} writes, {failures} failed runs")
    assert failures * stride > 15


def test_kill_9_at_any_moment_tears_nothing_and_needs_no_clean_up(anywhere):
    project, rng = anywhere, random.Random(0)
    for n in range(6):
        project.write(f"{n}.md", article(n))
    project.run()
    project.write("0.md", article("timed"))
    start = time.monotonic()
    project.cli("run")
    seconds, killed, trial, hit = time.monotonic() - start, 0, 0, Counter()
    while killed < effort("KILLS", 4):
        trial += 1
        old, number = sums(project.export()), project.store.latest.number
        project.write(f"{rng.randrange(8)}.md", article(f"trial {trial}"))
        process, start = project.start("run", "--log-format=json"), time.monotonic()
        try:
            process.wait(rng.uniform(0.1, 1.05) * seconds)
            seconds = time.monotonic() - start
        except subprocess.TimeoutExpired:
            process.kill()
            seconds *= 1.02  # It keeps up with a machine that slows, so that late steps are hit.
        error = process.communicate()[1]
        assert process.returncode in (0, -9), error
        killed += process.returncode == -9
        steps = [json.loads(line).get("step") for line in error.splitlines()]
        hit[next(filter(None, steps[::-1]), "start") if process.returncode else "not killed"] += 1
        if project.store.latest.number == number:
            assert_whole(project, [old])
        else:
            assert_whole(project, [sums(project.rebuilt().export())])
        if rng.random() < 0.2:
            project.run()
            project.assert_equals_rebuild()
    project.run()
    project.assert_equals_rebuild()
    print(f"{killed} kills, by step: {dict(hit)}")


def test_a_run_whose_model_worker_keeps_dying_marks_nothing_as_done(project):
    project.settings = EMBEDDING
    project.write("a.md", article(1))
    dying = "import os, recorpus.models.embedder as m\nm.Embedder.embed = lambda *_: os._exit(1)"
    env = patched(project.root, dying)
    assert "kept dying" in project.cli("run", *project.first_arguments(), env=env, code=1).err
    assert project.run()["work"]["chunks_embedded"] == len(project.chunks()) > 0
    project.assert_equals_rebuild()


def test_a_vector_that_is_not_a_number_is_never_stored(project):
    folder = shutil.copytree(locate(identify(MINILM)), project.root / "model")
    weights = load_file(folder / "model.safetensors")
    weights["embeddings.LayerNorm.bias"][0] = float("nan")
    save_file(weights, folder / "model.safetensors")
    project.settings = (*EMBEDDING, f"embed.model={folder}")
    project.write("a.md", article(1))
    with pytest.raises(RecorpusError, match="produced NaN"):
        project.run()
    assert not [name for name, _ in project.store.location.walk("vectors/") if "=" in name]
