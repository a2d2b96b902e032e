"""Sinks in the recipe and on the command line."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from driver import patched
from recorpus import plugins
from recorpus.errors import RecorpusError, UsageError
from recorpus.options import Options
from recorpus.progress import Progress
from recorpus.proof import sinks
from recorpus.proof.verify import verify
from recorpus.recipe.compose import compose

on_postgres = pytest.mark.parametrize("feeding", ["pgvector"], indirect=True)
on_lance = pytest.mark.parametrize("feeding", ["lancedb"], indirect=True)


@on_postgres
def test_commands_say_that_a_sink_is_behind(feeding):
    feeding.sent("embed.model=none")
    feeding.note("c.md", "tides")
    with feeding.sink.down():
        feeding.run()
        done = feeding.cli("run", "--metrics", metrics := feeding.root / "metrics", code=3)
        assert "Run again for the sink out" in done.out and "not currently accepting" in done.err
        assert 'sink_behind{sink="out",store="' in metrics.read_text()
        assert "out is behind" in feeding.cli("status").out
        assert "NOT ERASED from the sink out" in feeding.cli("purge", "b.md", "--yes", code=3).out
        assert feeding.json("retract", "b.md", code=3)["sinks"][0]["behind"]
        with pytest.raises(RecorpusError, match="not currently accepting"):
            sinks.examined("out", feeding.store.latest.recipe.settings.sinks["out"], feeding.store)
        feeding.rollback(1)
    with pytest.raises(RecorpusError, match="held at a rollback"):
        feeding.run()
    feeding.assert_delivered()


@on_lance
def test_an_idle_run_imports_no_client_for_a_folder_that_is_as_it_was_left(feeding):
    feeding.sent("embed.model=none")
    env = patched(feeding.root, "import sys; sys.modules['lancedb.index'] = None")
    assert not feeding.json("run", env=env)["sinks"][0]["behind"]
    feeding.sink.empty()
    assert "lancedb.index" in feeding.json("run", env=env, code=3)["sinks"][0]["error"]


@on_lance
def test_a_dry_run_and_verify_deliver_nothing(feeding):
    feeding.sent("embed.model=none")
    assert verify(feeding.store, None, feeding.machines, Progress())["ok"]
    feeding.sink.drop()
    feeding.run(dry_run=True)
    result = verify(feeding.store, None, feeding.machines, Progress())
    assert [(d["kind"], d["field"]) for d in result["differences"]] == [("sink", "out")]
    assert not os.path.exists(feeding.sink.url)


@on_lance
def test_a_table_serves_one_store_and_follows_it_when_told(feeding):
    feeding.sent("embed.model=none")
    first, feeding.uri = feeding.uri, shutil.copytree(feeding.uri, f"{feeding.uri}-copy")
    before = feeding.sink.rows()
    feeding.note("c.md", "tides")
    assert f"belongs to the store {first}" in feeding.run()["sinks"][0]["error"]
    assert feeding.sink.rows() == before
    assert feeding.sent(f"sinks.out.owner={first}") == (2, 0, 0)


@on_lance
def test_a_rollback_neither_forgets_a_sink_nor_brings_one_back(feeding):
    feeding.settings, adding = feeding.settings[:3], feeding.settings[3:]
    feeding.run("embed.model=none")
    feeding.note("c.md", "tides")
    feeding.run()
    assert feeding.sent(*adding) == (7, 0, 0)
    feeding.rollback(1)
    feeding.assert_delivered()
    report = feeding.run("sinks.out=none", release=True)
    assert report["sinks"] == [] and "has left the recipe" in report["notices"][-1]
    assert feeding.rollback(3).recipe.settings.sinks == {}


@pytest.mark.parametrize(
    "setting",
    [
        "url=postgresql://me:hunter2@localhost/db",
        "url=postgresql://me:hunter2/x#@localhost/db",
        "url=postgresql://me:hunter2?x@localhost/db",
        "url=postgresql://localhost/db?sslmode=require&pass%77ord=hunter2",
        "url=host=localhost password = hunter2",
        "url=https://hunter2@localhost",
        "url=http://localhost:6333?api-key=hunter2",
        "url=me:hunter2@localhost",
        "url=['hunter2']",
        "url postgresql://me:hunter2@localhost/db",
        "secret_env=hunter2",
        "password=hunter2",
        "options.api_key=hunter2",
        "options.dsn=mysql://me:hunter2@localhost/db",
    ],
)
def test_a_secret_is_refused_and_not_repeated(setting):
    overrides = ["sinks.out.kind=qdrant", "sinks.out.url=out", f"sinks.out.{setting}"]
    with pytest.raises(UsageError, match=r"sinks\.out") as refusal:
        compose(None, Options(".", overrides=overrides))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["kind=pgvectr"], "not among lancedb, pgvector, qdrant"),
        (["kind=pgvector"], "takes postgresql://"),
        (["url=localhost:6333"], "takes http://"),
        (["table=../up"], "letters, digits"),
        (["tabel=x"], "Did you mean sinks.out.table"),
        (["url=source/db"], "lies in a source"),
        (["kind=lancedb"], r"recorpus\[lancedb\]"),
    ],
)
def test_a_wrong_sink_is_refused_before_any_work(project, monkeypatch, settings, message):
    monkeypatch.chdir(project.root)
    monkeypatch.setitem(sys.modules, "lancedb", None)
    with pytest.raises(UsageError, match=message):
        project.run(*(f"sinks.out.{each}" for each in ["kind=qdrant", "url=db", *settings]))
    assert not project.store.exists


def test_a_folder_is_found_from_the_file_or_the_place_that_named_it(tmp_path, monkeypatch):
    (config := tmp_path / "recipe.toml").write_text('[sinks.a]\nkind = "lancedb"\nurl = "db"')
    monkeypatch.chdir(tmp_path.parent)
    found = compose(None, Options(".", config, ["sinks.b.kind=qdrant", "sinks.b.url=db"])).sinks
    assert [sink.url for sink in found.values()] == [f"{tmp_path}/db", f"{tmp_path.parent}/db"]


def test_the_manuals_plugin_is_a_sink_and_a_new_fingerprint_fills_it_anew(
    project, monkeypatch, request
):
    manual = (Path(__file__).parents[2] / "docs/sinks.md").read_text()
    (info := project.root / "site/own_sink-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: own-sink\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[recorpus.sinks]\nsqlite = own_sink:Sqlite\n")
    (info.parent / "own_sink.py").write_text(manual.split("```python")[-1].split("```")[0])
    monkeypatch.syspath_prepend(info.parent)
    for cache in (plugins.installed, plugins._entries):
        cache.cache_clear()
        request.addfinalizer(cache.cache_clear)
    file = project.root / "own.db"
    project.write("a.md", "Words about rain.")
    project.run("sinks.m.kind=sqlite", f"sinks.m.url={file}", "sinks.m.secret_env=OWN_KEY")
    project.write("a.md", "Words about otters.")
    project.run()
    assert b"otters" in file.read_bytes() and not list(sinks.differences(project.store.snapshot()))
    assert project.run()["sinks"][0]["upserted"] == 0
    (own := sys.modules["own_sink"].Sqlite).fingerprint = "2"
    assert project.run()["sinks"][0]["upserted"] == 1

    monkeypatch.setenv("OWN_KEY", "hunter2")
    own.count = lambda self: int(self.settings.secret)
    assert project.run()["sinks"][0]["error"].endswith("'***'")
    assert b"hunter2" not in project.stored_bytes()
