"""The real command, on a source that changes under it."""

import json
import os
import queue
import shutil
import signal
import threading
import time
from contextlib import contextmanager

import psutil

from driver import Project, counts, patched, schema
from recorpus import s3
from recorpus.store.writer import Writer

PATIENCE = 120
LOCKED = """
import os
real_open = os.open
def locked(path, *arguments, **options):
    if os.fsencode(path).endswith(b"locked.md") and os.path.exists({lock!r}):
        raise PermissionError(13, "Permission denied")
    return real_open(path, *arguments, **options)
os.open = locked
"""


class Watching:
    def __init__(self, project, arguments, env):
        self._events, self._lines = project.root / "events.jsonl", queue.SimpleQueue()
        self.process = project.start(
            *("watch", *arguments, "--set=workers.cpus=1", "--json", "--events", self._events),
            env=env,
        )
        threading.Thread(target=lambda: [*map(self._lines.put, self.process.stdout)]).start()

    def report(self):
        schema("report").validate(report := json.loads(self._lines.get(timeout=PATIENCE)))
        return report

    def runs(self):
        return self._events.read_text().count('"event": "end"')

    def await_runs(self, more):
        wanted, deadline = self.runs() + more, time.monotonic() + PATIENCE
        while self.runs() < wanted:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def stop(self, signum):
        """What it wrote to standard error."""
        self.process.send_signal(signum)
        assert self.process.wait(PATIENCE) == 128 + signum
        said = self.process.stderr.read()
        assert "Traceback" not in said
        return said


@contextmanager
def watching(project, *arguments, env=None):
    watch = Watching(project, arguments, env)
    try:
        yield watch
    finally:
        watch.process.kill()
        watch.process.wait()


def test_every_kind_of_change_is_published_by_one_run_with_the_store_inside(tmp_path, machines):
    project = Project(tmp_path, machines, store=str(tmp_path / "source/store"))
    project.write("a.md", "Alpha.")
    with watching(project, *project.first_arguments(), "--debounce=0.3") as watch:
        assert counts(watch.report()) == {"new": 1}
        project.write(".a.md.swp", "Beta.").replace(project.source / "a.md")
        assert counts(watch.report()) == {"updated": 1}
        assert project.search("beta")

        (outside := tmp_path / "outside/deep").mkdir(parents=True)
        (outside / "b.md").write_text("Gamma.")
        outside.parent.rename(project.source / "sub")
        assert watch.report()["new"] == 1
        project.write("sub/deep/b.md", "Delta.")
        assert watch.report()["updated"] == 1
        assert project.run()["outcome"] == "unchanged"  # So the lease is free.
        (project.source / "sub").rename(outside.parent)
        assert watch.report()["deleted"] == 1
        assert watch.runs() == 5

        project.write(os.fsdecode(b"caf\xe9.md"), "Epsilon.")
        assert watch.report()["new"] == 1
        children = psutil.Process(watch.process.pid).children()
        assert watch.stop(signal.SIGTERM).endswith("Stopped watching.\n")
        assert children and not any(child.is_running() for child in children)


def test_trouble_is_said_once_and_the_watch_outlasts_it(project):
    project.write("a.md", "Alpha.")
    project.run()
    env = patched(project.root, LOCKED.format(lock=str(lock := project.root / "lock")))
    with watching(project, "--allow-mass-delete", env=env) as watch:
        assert watch.report()["outcome"] == "unchanged"
        with Writer(project.store):
            project.write("a.md", "Beta.")
            assert "Another run holds the store" in watch.report()["error"]
            watch.await_runs(1)
        assert counts(watch.report()) == {"updated": 1}

        project.source.rename(away := project.root / "away")
        assert "Cannot list the source" in watch.report()["error"]
        project.source.mkdir()
        assert "pass --allow-mass-delete" in watch.report()["error"]
        shutil.move(away / "a.md", project.source)
        assert watch.report()["outcome"] == "unchanged"

        lock.touch()
        project.write("locked.md", "Gamma.")
        assert watch.report()["errors"] == 1
        watch.await_runs(1)
        lock.unlink()
        assert watch.report()["new"] == 1

        project.rollback(1)
        project.write("b.md", "Delta.")
        assert "held at a rollback" in watch.report()["error"]
        assert watch.stop(signal.SIGINT).count("Another run holds the store") == 1


def test_a_bucket_is_polled(project, bucket):
    s3.client().pipe(f"{bucket}/docs/a.md", b"Alpha.")
    arguments = (f"s3://{bucket}/docs", *project.first_arguments()[1:], "--interval=0.3")
    with watching(project, *arguments) as watch:
        assert counts(watch.report()) == {"new": 1}
        watch.await_runs(2)
        s3.client().pipe(f"{bucket}/docs/a.md", b"Beta.")
        assert counts(watch.report()) == {"updated": 1}


def test_a_sink_that_is_behind_is_named_once_and_retried(project):
    project.write("a.md", "Alpha.")
    project.run("sinks.old.kind=lancedb", f"sinks.old.url={project.root}/old")
    (blocked := project.root / "blocked").write_text("")
    sink = ("--set=sinks.copy.kind=lancedb", f"--set=sinks.copy.url={blocked}/lance")
    with watching(project, *sink, "--set=sinks.old=none") as watch:
        assert watch.report()["sinks"][0]["behind"]
        watch.await_runs(1)
        blocked.unlink()
        assert watch.report()["sinks"][0]["upserted"] == 1
        assert watch.stop(signal.SIGTERM).count("The sink copy is behind") == 1


def test_wrong_settings_end_the_watch(project):
    report = project.json("watch", project.source, "--set=chunk.size=1", code=2)
    assert "Unknown setting chunk.size" in report["error"]
