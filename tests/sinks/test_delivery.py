"""What holds for every kind of sink."""

import json
import shutil
import signal
import subprocess
import sys

from recorpus.progress import Progress
from recorpus.proof import sinks
from recorpus.proof.repair import repair
from recorpus.report import Report
from recorpus.status import status
from recorpus.upkeep.gc import gc

KILLED = """
import os, signal, sys
from recorpus.deliver import feed
from recorpus.deliver.sinks.delivery import deliver
from recorpus.progress import Progress
from recorpus.store.store import Store
from recorpus.store.writer import Writer

def dying(*snapshots, real=feed.batches):
    yield from real(*snapshots)
    os.kill(os.getpid(), signal.SIGKILL)

feed.batches = dying
with Writer(Store(sys.argv[1])) as writer:
    deliver(writer, Progress())
"""


def killed_while_delivering(project):
    done = subprocess.run([sys.executable, "-c", KILLED, project.uri], check=False)
    assert done.returncode == -signal.SIGKILL


def texts(project):
    return sorted(
        row["text"] for table in project.sink.tables() for row in project.sink.rows(table)
    )


def test_a_sink_holds_the_export_and_is_sent_only_what_changed(feeding):
    assert feeding.sent() == (5, 0, 0)
    assert feeding.sent() == (0, 0, 0)
    feeding.note('it\'s "odd" %s\n.md', "'); DROP TABLE chunks; -- \\N \0 \\u0000 \t 雨 🦦")
    assert feeding.sent() == (2, 0, 0)
    feeding.note("a.md", "hailstones", "otters")
    assert feeding.sent() == (1, 1, 1)
    metadata = {"team": "a'\0b", "n": [1, 2.5, 1e23, -0.0, 2**62 + 1], "deep": {"x": None}}
    feeding.write("b.md.metadata.json", json.dumps(metadata | {"n": [1, 2.5, 2**62 + 1]}))
    assert feeding.sent() == (0, 2, 0)
    feeding.write("b.md.metadata.json", json.dumps(metadata))
    feeding.run()
    assert not list(sinks.differences(feeding.store.snapshot()))
    (feeding.source / "b.md").rename(feeding.source / "c.md")
    assert feeding.sent() == (2, 0, 2)
    (feeding.source / "a.md").unlink()
    assert feeding.sent() == (0, 0, 3)


def test_a_sink_that_was_down_catches_up_on_an_idle_run(feeding):
    feeding.sent()
    with feeding.sink.down():
        feeding.note("c.md", "tides")
        report = feeding.run()
        assert report["outcome"] == "published" and report["sinks"][0]["behind"]
        assert [(s["version"], s["behind"]) for s in status(feeding.store)["sinks"]] == [(1, True)]
        feeding.note("d.md", "salt")
        feeding.run()
    assert feeding.sent() == (4, 0, 0)
    assert [(s["version"], s["behind"]) for s in status(feeding.store)["sinks"]] == [(3, False)]


def test_a_kill_in_a_delivery_leaves_no_stray_row_and_no_mix_of_models(feeding):
    feeding.sent()
    with feeding.sink.down():
        feeding.note("a.md", "hailstones", "otters")
        feeding.note("stray.md", "tides")
        feeding.run()
    killed_while_delivering(feeding)
    assert status(feeding.store)["sinks"][0]["behind"]
    feeding.rollback(1)
    feeding.assert_delivered()

    before = feeding.sink.rows()
    with feeding.sink.down():
        feeding.run("embed.document_prompt=passage: ", release=True)
    killed_while_delivering(feeding)
    assert feeding.sink.rows() == before
    (feeding.source / "stray.md").unlink()
    assert feeding.sent() == (5, 0, 0)
    assert len(feeding.sink.tables()) == 1


def test_a_sink_that_lost_rows_or_its_place_in_history_is_mended(feeding):
    feeding.sent()
    feeding.sink.back_up()
    feeding.note("b.md", "tides")
    feeding.sent()
    feeding.sink.restore()
    feeding.sink.back_up()
    assert feeding.sent() == (1, 0, 1)
    gc(feeding.store, keep=1)
    feeding.sink.restore()
    assert feeding.sent() == (1, 0, 1)
    feeding.sink.empty()
    assert feeding.sent() == (5, 0, 0)
    feeding.sink.drop()
    assert feeding.sent() == (5, 0, 0)
    assert len(feeding.sink.tables()) == 1
    shutil.rmtree(feeding.uri)
    (feeding.source / "b.md").unlink()
    assert feeding.sent() == (0, 0, 2)


def test_what_recorpus_did_not_make_is_left_alone(feeding):
    feeding.sink.occupy()
    before = feeding.sink.rows()
    assert "did not make it" in feeding.run()["sinks"][0]["error"]
    assert feeding.sink.rows() == before and feeding.sink.tables() == ["chunks"]


def test_foreign_rows_outlast_updates_repairs_and_a_new_model(feeding):
    feeding.sent("embed.model=none")
    feeding.sink.add_foreign()
    feeding.note("b.md", "tides")
    assert feeding.sent() == (1, 0, 1)
    feeding.sink.alter(feeding.chunks()[-1]["chunk_id"])
    (found,) = sinks.differences(feeding.store.snapshot())
    assert (found.document, found.detail) == ("main/b.md", "rows with other values: 1")
    repair(feeding.store, Report(Progress()), feeding.machines)
    feeding.assert_delivered()
    assert "theirs" in [row["text"] for row in feeding.sink.rows()]
    assert feeding.sent(feeding.settings[0]) == (5, 0, 0)
    assert texts(feeding) == sorted(["theirs", *(row["text"] for row in feeding.chunks())])


def test_retract_restore_and_purge_reach_a_sink(feeding):
    feeding.note("zqxjkv.md", "wolverines")
    feeding.sent()
    feeding.retract("zqxjkv.md")
    assert "wolverines" not in str(texts(feeding))
    feeding.restore("zqxjkv.md")
    assert "wolverines" in str(texts(feeding))
    with feeding.sink.down():
        assert feeding.purge("zqxjkv.md")["sinks"][0]["behind"]
    assert feeding.sent() == (0, 0, 2)
    files = [file for file in (feeding.root / feeding.sink.kind).rglob("*") if file.is_file()]
    assert not [f for f in files if b"wolverines" in (data := f.read_bytes()) or b"zqxjkv" in data]
    assert not feeding.purge("b.md")["sinks"][0]["behind"]
    feeding.assert_delivered()


def test_a_corpus_may_start_and_end_empty(feeding):
    for name in ("a.md", "b.md"):
        feeding.write(name, "")
    assert feeding.sent() == (0, 0, 0)
    feeding.note("a.md", "rain")
    assert feeding.sent() == (2, 0, 0)
    feeding.write("a.md", "")
    assert feeding.sent() == (0, 0, 2)
