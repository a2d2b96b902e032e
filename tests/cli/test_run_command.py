import json
import os
import pty
import signal
import subprocess
import threading
import time
import tomllib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from driver import COMMAND, EMBEDDING, MINILM, counts, patched, schema
from prose import article
from recorpus.errors import UsageError


@pytest.fixture
def built(project):
    project.write("a.md", article(1))
    project.write("b.md", article(2))
    project.run()
    return project


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("chunk.max_token=100", "Unknown setting chunk.max_token. Did you mean chunk.max_tokens?"),
        ("embedding.model=x", "Did you mean embed.model?"),
        ("sources.main.includes=[]", "Did you mean sources.main.include?"),
        ("chunk.overlap=many", "chunk.overlap: should be a valid integer"),
        ("chunk.overlap=60", "at most half of max_tokens (64)"),
        ("chunk=3", "Setting chunk:"),
        ("workers.executor=spark", "'auto', 'local' or 'ray'"),
        ("nonsense", "KEY=VALUE"),
        ("embed.model=./no/such/folder", "does not exist"),
        ("sources.x.uri=s3://key:secret@bucket", "must not hold credentials"),
        ("sources.x.uri=gs://bucket", "gs:// is not supported"),
        ("context.graph_header=true", "needs both embed.model and extract.model"),
        ('redact.types=["emails"]', "nothing finds emails"),
        (f"extract.model={MINILM}", "not a token classifier"),
        ('graph.aliases={A=["x"], B=["X"]}', "to both"),
    ],
)
def test_a_wrong_setting_gives_one_message_and_makes_no_store(project, setting, message):
    project.write("a.md", "words")
    failed = project.cli("run", *project.first_arguments(), "--set", setting, "--json", code=2)
    assert message in failed.err
    assert (len(failed.err.splitlines()), "secret" in failed.err) == (1, False)
    schema("report").validate(report := json.loads(failed.out))
    assert report["outcome"] == "failed"
    assert not os.path.exists(project.uri)


def test_an_unknown_model_and_a_limit_past_the_models_are_refused(project):
    unknown = project.cli(
        "run",
        project.source,
        "--set=embed.model=nobody/nothing",
        code=2,
        env={"HF_HUB_OFFLINE": "1"},
    )
    assert "nobody/nothing" in unknown.err
    assert (
        "at most 256 tokens"
        in project.cli(
            "run",
            project.source,
            f"--set=embed.model={MINILM}",
            "--set=chunk.max_tokens=640",
            code=2,
        ).err
    )


def test_a_missing_source_no_source_and_a_foreign_store_are_refused(project):
    assert "No such file" in project.cli("run", project.root / "absent", code=1).err
    assert "recorpus run SOURCE" in project.cli("run", code=2).err
    assert "Nothing is published" in project.cli("status", code=1).err
    project.uri = str(project.write("mine/thesis.txt", "precious").parent)
    assert "is not a store" in project.cli("run", *project.first_arguments(), code=2).err
    assert os.listdir(project.uri) == ["thesis.txt"]


def test_a_store_of_a_newer_format_is_refused_untouched(built):
    built.store.location.write("recorpus-store.json", b'{"format": 2}')
    before = {p: p.read_bytes() for p in (built.root / "store").rglob("*") if p.is_file()}
    for command in (["run"], ["status"], ["gc"], ["purge", "a.md", "--yes"]):
        assert "Upgrade recorpus" in built.cli(*command, code=1).err
    assert before == {p: p.read_bytes() for p in (built.root / "store").rglob("*") if p.is_file()}


def test_a_config_replaces_the_recipe_and_its_paths_start_from_its_folder(built):
    config = built.root / "recipe.toml"
    config.write_text(
        '\ufeff[sources.main]\r\nuri = "source"\r\n'
        '[embed]\r\nmodel = "none"\r\n[extract]\r\nmodel = "none"\r\n'
    )
    built.cli("run", "--config", config, "--set", "chunk.overlap=10")
    assert built.json("recipe")["chunk"] == {"max_tokens": 384, "overlap": 10, "min_tokens": 8}
    assert built.json("run")["outcome"] == "unchanged"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no settings"),
        (b"[chunk", "not valid TOML"),
        ("[chunk]".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_config_that_cannot_be_meant_is_refused(built, content, message):
    (config := built.root / "recipe.toml").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        built.run(config=config)


@pytest.mark.parametrize(
    "config", sorted(Path(__file__).parents[2].glob("conf/*.toml")), ids=lambda p: p.name
)
def test_each_shipped_recipe_is_valid(built, config):
    assert built.run(config=config, dry_run=True, relocate=True)["outcome"] == "dry-run"


def test_the_printed_recipe_pins_the_model_and_changes_nothing(project):
    project.settings = EMBEDDING
    project.write("a.md", "words")
    project.run()
    (config := project.root / "recipe.toml").write_text(project.cli("recipe").out)
    embed = tomllib.loads(config.read_text())["embed"]
    assert (len(embed["revision"]), embed["precision"]) == (40, "fp32")
    assert project.run(config=config)["outcome"] == "unchanged"


def test_the_report_lists_what_is_asked_for_and_events_follow_their_schema(built):
    built.write("c.md", "new words")
    events = built.root / "events.jsonl"
    assert [i["path"] for i in built.json("run", "--events", events)["items"]] == ["c.md"]
    assert len(built.json("run", "--verbose")["items"]) == 3
    assert built.json("run", "--summary-only")["items"] is None
    lines = [json.loads(line) for line in events.read_text().splitlines()]
    for line in lines:
        schema("event").validate(line)
    assert {line["event"] for line in lines} == {"step", "progress", "end"}
    assert lines[-1]["outcome"] == "published"


def test_the_summary_is_one_line_and_a_name_cannot_drive_the_terminal(built):
    built.write("\x1b[2Jevil\n.md", "words \x1b]0;title\x07")
    item, summary = built.cli("run").out.splitlines()
    assert item == r"new       \x1b[2Jevil\n.md (not in the store)"
    assert summary.startswith("Published version 2: 1 new, 2 unchanged (")
    assert "\x1b" not in built.cli("search", "words").out


def test_the_store_may_be_named_in_the_environment(built):
    done = subprocess.run(
        [*COMMAND, "status", "--json"],
        env=os.environ | {"RECORPUS_STORE": built.uri},
        capture_output=True,
    )
    assert json.loads(done.stdout)["documents"] == 2


def test_a_terminal_gets_bars_with_rate_and_time_left(project):
    project.settings = EMBEDDING
    project.write("a.md", article(1, 250))
    ours, theirs = pty.openpty()
    arguments = [*COMMAND, "run", *project.first_arguments(), "--store", project.uri]
    process = subprocess.Popen(
        arguments,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "120"},
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError), open(ours, "rb", buffering=0) as screen:  # Its end is an error.
        while part := screen.read(4096):
            shown += part
    assert process.wait() == 0
    assert all(part in shown for part in (b"embed", b" tokens, ", b"/s, ", b" left", b"Published"))


def test_bad_content_is_listed_and_stops_only_a_strict_run(built):
    built.write("broken.docx", b"PK\3\4 cut short")
    built.write("c.md", "new words")
    strict = built.json("run", "--strict", code=1)
    assert (strict["outcome"], strict["version"]) == ("failed", 1)
    assert counts(built.json("run")) == {"new": 1, "unchanged": 2, "errors": 1}
    assert [item["path"] for item in built.json("status")["errors"]] == ["broken.docx"]


@pytest.mark.parametrize(
    ("signum", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_stopped_run_publishes_nothing_leaves_no_process_and_keeps_its_work(
    project, signum, code
):
    project.settings = EMBEDDING
    project.write("a.md", article(1, 700))
    events = project.root / "events.jsonl"
    events.touch()
    quick = patched(
        project.root,
        "import sys\nif '--events' in sys.orig_argv:\n"
        " import recorpus.workers.pipeline as p; p.FLUSH_SECONDS = 0",
    )
    process = project.start(
        "run", *project.first_arguments(), "--json", "--events", events, env=quick
    )
    while not list((project.root / "store").glob("vectors/_delta_log/*1.json")):
        assert process.poll() is None
        time.sleep(0.02)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signum)
    out, err = process.communicate()
    assert (process.returncode, "Traceback" in err, project.store.latest) == (code, False, None)
    assert signum == signal.SIGKILL or json.loads(out)["outcome"] == "cancelled"
    assert children
    assert not [p for p in psutil.wait_procs(children, timeout=10)[1] if p.status() != "zombie"]
    report = project.run()
    assert report["work"]["documents_parsed"] == 0
    assert (
        0 < report["work"]["chunks_embedded"] < len({chunk["text"] for chunk in project.chunks()})
    )


def test_logs_can_be_json_and_metrics_go_to_a_file_even_when_a_run_fails(project):
    def measured():
        families = text_string_to_metric_families(file.read_text())
        return {
            (s.name, *(v for k, v in s.labels.items() if k != "store")): s.value
            for family in families
            for s in family.samples
        }

    project.settings, file = EMBEDDING, project.root / "recorpus.prom"
    project.write("a.md", article(1))
    flags = ("--json", "--log-format=json", "--metrics", file)
    done = project.cli("run", *project.first_arguments(), *flags)
    logs, report = [json.loads(line) for line in done.err.splitlines()], json.loads(done.out)
    assert {log.get("step") for log in logs} >= {"scan", "corpus", "publish"}
    found = measured()
    assert found["recorpus_files", "new"] == found["recorpus_outcome", "published"] == 1
    assert found["recorpus_work", "tokens_embedded"] == report["work"]["tokens_embedded"] > 0
    assert found["recorpus_seconds", "cpu_busy"] > 0

    (project.source / "a.md").unlink()
    last = json.loads(project.cli("run", *flags, code=1).err.splitlines()[-1])
    assert (last["level"], last["exit_code"], measured()["recorpus_outcome", "failed"]) == (
        "error",
        1,
        1,
    )


def test_metrics_go_to_a_pushgateway_and_its_absence_fails_nothing(built):
    pushed = []

    class Gateway(BaseHTTPRequestHandler):
        def do_PUT(self):
            pushed.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Gateway) as server:
        threading.Thread(target=server.handle_request).start()
        built.cli("run", "--metrics", url := f"http://127.0.0.1:{server.server_port}")
    ((path, body),) = pushed
    assert path.startswith("/metrics/job/recorpus/store")
    assert b'outcome="unchanged"' in body
    assert "not delivered" in built.cli("run", "--metrics", url).err
