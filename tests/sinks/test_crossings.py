"""Where sinks meet redaction, leases, secrets and the commands that only read."""

import socket
import sys

import pytest

from recorpus.deliver.sinks.lancedb import Lance
from recorpus.errors import UsageError
from recorpus.history.explain import explain
from recorpus.options import Options
from recorpus.proof.doctor import examine
from recorpus.status import status

on_lance = pytest.mark.parametrize("feeding", ["lancedb"], indirect=True)


@pytest.mark.parametrize("feeding", ["lancedb", "qdrant"], indirect=True)
def test_switching_redaction_on_erases_what_a_sink_keeps_of_the_old_text(feeding):
    feeding.note("c.md", *(f"zqxjkv{n}@example.org" for n in range(20)))
    feeding.sent("embed.model=none")
    feeding.sent('redact.types=["email"]')
    files = [file for file in (feeding.root / feeding.sink.kind).rglob("*") if file.is_file()]
    assert files and not [file for file in files if b"zqxjkv" in file.read_bytes()]
    assert feeding.sent() == (0, 0, 0)


@on_lance
def test_rows_that_a_stalled_run_sent_late_are_mended_by_the_next(feeding, monkeypatch):
    feeding.sent("embed.model=none")
    apply = Lance.apply

    def stalling(target, batches):
        first = next(batches)
        monkeypatch.undo()
        feeding.store.location.write("lease.json", b'{"token": "stalled", "expires": 0}')
        feeding.write("b.md.metadata.json", '{"readers": "legal"}')
        feeding.cli("run")
        target.cursor()
        apply(target, [first])
        apply(target, batches)

    monkeypatch.setattr(Lance, "apply", stalling)
    feeding.write("b.md.metadata.json", '{"readers": "everyone"}')
    assert feeding.run()["sinks"][0]["behind"]
    assert status(feeding.store)["sinks"][0]["behind"]
    with feeding.sink.down():
        feeding.run()
    assert feeding.sent() == (0, 2, 0)


@pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")
def test_a_key_with_a_line_end_is_neither_stored_nor_reported(project, monkeypatch):
    monkeypatch.setenv("QDRANT_API_KEY", "hunter2\n")
    project.write("a.md", "Words about rain.")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        report = project.run("sinks.q.kind=qdrant", f"sinks.q.url={url}")
    assert "hunter2" not in str(report) and b"hunter2" not in project.stored_bytes()
    assert "***" in report["sinks"][0]["error"]


@on_lance
def test_a_store_with_a_sink_is_read_where_its_client_is_not_installed(feeding, monkeypatch):
    feeding.sent("embed.model=none")
    feeding.retract("b.md")
    monkeypatch.setitem(sys.modules, "lancedb", None)
    assert status(feeding.store)["sinks"][0]["version"] == 2
    assert feeding.paths(1) == ["a.md"] and feeding.search("otters")
    assert explain(feeding.store, "a.md")["next_run"]["status"] == "unchanged"


@pytest.mark.parametrize("place", ["store", "store/vectors", "store/scratch/db", "link/db"])
def test_a_sink_is_refused_where_gc_or_a_scan_would_take_its_files(project, place):
    (project.root / "link").symlink_to(project.source)
    sink = ("sinks.out.kind=lancedb", f"sinks.out.url={project.root / place}")
    with pytest.raises(UsageError, match=r"sinks\.out\.url"):
        project.run(*sink)
    options = Options(str(project.source), overrides=(*project.settings, *sink))
    assert any("sinks.out.url" in each.detail for each in examine(project.store, options))
