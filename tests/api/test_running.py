"""Runs from Python."""

import ast
import asyncio
import json
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

import recorpus
from driver import schema
from recorpus import cancel
from recorpus.store.writer import Writer

SETTINGS = {"embed.model": "none", "extract": {"model": "none"}, "chunk": {"max_tokens": 64}}
SCRIPT = """
import json, os, signal, sys, time
import psutil, recorpus

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job has it ignored.
print("started")
def host():
    handlers = [signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM)]
    return handlers, dict(os.environ), sys.path[:]

def interrupt(event):
    if event.get("step") == "corpus":
        assert psutil.Process().children()
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(60)

source, store, settings = json.loads(sys.argv[1])
corpus, before = recorpus.Corpus(store), host()
try:
    corpus.run(source, settings=settings, progress=interrupt)
except KeyboardInterrupt:
    lease = open(store + "/lease.json").read()
    print(corpus.last_report.outcome, psutil.Process().children(), lease, corpus.versions())
report = corpus.run(source, settings=settings)
print(report.outcome, report.work.documents_parsed, psutil.Process().children(), host() == before)
"""


def test_a_run_reports_its_events_on_the_calling_thread_and_returns_a_report(corpus, project):
    events, threads = [], set()

    def progress(event):
        schema("event").validate(event)
        events.append(event.get("step", event["event"]))
        threads.add(threading.current_thread())

    report = corpus.run(project.source, settings=SETTINGS, progress=progress)
    assert (report.outcome, report.version, report.new) == ("published", 1, 3)
    assert report.items()["path"].to_pylist() == ["0.md", "1.md", "2.md"]
    schema("report").validate(report.to_json())
    assert (events[0], events[-1], threads) == ("scan", "end", {threading.current_thread()})
    assert corpus.run().outcome == "unchanged"


def test_settings_as_a_dict_mean_what_they_do_in_a_file(corpus, project, tmp_path):
    aliases = {'U.S. "A" é': ["x\\y"]}
    (config := tmp_path / "recipe.toml").write_text(
        'embed.model = "none"\nextract.model = "none"\nchunk.max_tokens = 40\n'
    )
    sources = {"notes": {"uri": project.source, "exclude": ("2.md",)}}
    corpus.run(config=config, settings={"sources": sources, "graph.aliases": aliases})
    settings = project.store.latest.recipe.settings
    assert (settings.chunk.max_tokens, settings.graph.aliases) == (40, aliases)
    assert project.paths() == ["0.md", "1.md"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"chunk": {"max_token": 64}}, "Did you mean chunk.max_tokens"),
        ({"chunk.max_tokens": "64"}, "valid integer"),
        ({"embed": {"model": None}}, 'embed.model cannot be None. For no model, give "none"'),
        ("recipe.toml", "Pass a TOML file as `config`"),
    ],
)
def test_wrong_settings_are_a_usage_error(tmp_path, settings, message):
    with pytest.raises(recorpus.UsageError, match=message):
        recorpus.Corpus(tmp_path / "store").run(tmp_path, settings=settings)


def test_a_cancelled_task_leaves_its_event_loop_and_other_runs_going(corpus, project, tmp_path):
    stop, paused, resume = threading.Event(), threading.Event(), threading.Event()
    other = recorpus.Corpus(tmp_path / "other")

    def pause(event):
        if event.get("step") == "plan":
            paused.set()
            resume.wait()

    async def main():
        options = {"settings": SETTINGS, "progress": pause, "cancel": stop}
        doomed = asyncio.create_task(asyncio.to_thread(other.run, project.source, **options))
        await asyncio.to_thread(paused.wait)
        try:
            with pytest.raises(recorpus.StoreBusy):
                other.run()
            stop.set()
            assert corpus.run(project.source, settings=SETTINGS).outcome == "published"
        finally:
            resume.set()
        with pytest.raises(recorpus.RunCancelled):
            await doomed

    asyncio.run(main())
    assert (other.last_report.outcome, other.versions()) == ("cancelled", [])


def test_a_run_that_has_begun_to_publish_finishes_and_the_next_can_be_cancelled(corpus, project):
    stop = threading.Event()
    with pytest.MonkeyPatch.context() as patch:
        publish = Writer.publish
        patch.setattr(Writer, "publish", lambda *a: (stop.set(), cancel.check(), publish(*a)))
        assert corpus.run(project.source, settings=SETTINGS, cancel=stop).outcome == "published"
    with pytest.raises(recorpus.RunCancelled):
        corpus.run(cancel=stop)


def test_cancelling_after_the_publish_only_leaves_a_sink_behind(corpus, project):
    stop = threading.Event()
    sinks = {"sinks.copy": {"kind": "lancedb", "url": project.root / "lance"}}
    report = corpus.run(
        project.source,
        settings=SETTINGS | sinks,
        progress=lambda event: event.get("step") == "deliver" and stop.set(),
        cancel=stop,
    )
    assert (report.outcome, report.run_again) == ("published", True)
    assert not corpus.run().run_again


def test_a_callback_can_cancel_or_raise_and_the_store_is_freed(corpus, project):
    project.run()
    own, stop = recorpus.Corpus(project.uri), threading.Event()
    project.write("new.md", "More.")
    with pytest.raises(recorpus.RunCancelled):
        own.run(progress=lambda event: event.get("step") == "plan" and stop.set(), cancel=stop)
    with pytest.raises(ZeroDivisionError):
        own.run(progress=lambda event: 1 / 0)
    assert project.run()["version"] == 2


def test_warm_processes_serve_the_next_run_until_the_engine_is_due_or_closed(project, monkeypatch):
    monkeypatch.setattr("recorpus.machines.VERSIONS_PER_ENGINE", 2)
    others = set(psutil.Process().children())

    def after_an_edit(text):
        project.write("a.md", text)
        corpus.run(project.source, settings=SETTINGS | {"workers.cpus": 1})
        return set(psutil.Process().children()) - others

    with recorpus.Corpus(project.uri, keep_warm=True) as corpus:
        first, second = after_an_edit("One."), after_an_edit("Two.")
        assert second and second < first
    assert not any(child.is_running() for child in first)


def test_a_script_without_a_main_guard_survives_ctrl_c_with_nothing_left_behind(corpus, project):
    (script := project.root / "script.py").write_text(SCRIPT)
    arguments = json.dumps([str(project.source), project.uri, SETTINGS | {"workers.cpus": 1}])
    lines = subprocess.check_output([sys.executable, script, arguments], text=True).splitlines()
    assert lines == ["started", "cancelled [] {} []", "published 0 [] True"]


def test_the_package_imports_nothing_until_a_name_is_used_and_types_every_name():
    script = (
        "import sys, recorpus; print([m for m in sys.modules if 'recorpus.' in m or m == 'numpy'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
    nodes = ast.walk(ast.parse(Path(recorpus.__file__).read_text()))
    typed = [node.asname for node in nodes if isinstance(node, ast.alias) and node.asname]
    assert sorted(typed) == recorpus.__all__
    assert all(getattr(recorpus, name) for name in typed)
