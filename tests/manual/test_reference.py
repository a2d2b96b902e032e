"""The manual names all that the code has, and nothing else."""

import json
import re
import signal
import tomllib

import pytest

from driver import schema
from manual.checks import KEYS, PROGRAM, flags, options
from manual.pages import DOCS, PAGES, README, ROOT, prose, rows, sections, spans
from recorpus import errors, metrics
from recorpus.cancel import Cancelled
from recorpus.cli.sinks import RUN_AGAIN
from recorpus.report import Report

COMMANDS = sections(DOCS / "commands.md")
PLACES = dict(re.findall(r"(?m)^\| \[`(\w+)[^`]*`\]\(([^)]+)\)", COMMANDS[""]))
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def named(text, first_heading):
    return {span for row in rows(text, first_heading) for span in spans(row[0])}


def test_every_command_has_a_row():
    assert set(PLACES) == set(PROGRAM.commands)
    assert options(PROGRAM) <= flags(COMMANDS[""])


@pytest.mark.parametrize("name", PROGRAM.commands)
def test_a_commands_options_are_where_its_row_points(name):
    file, _, anchor = PLACES[name].partition("#")
    page = DOCS / (file or "commands.md")
    text, real = sections(page)[anchor], options(PROGRAM.commands[name])
    assert real - {"--store", "--json"} <= flags(text)
    assert flags(" ".join(named(text, "Flag") | named(text, "Option"))) <= real


def test_every_setting_has_a_row_with_its_default():
    defaults = {}
    for keys, default, _ in rows(prose(DOCS / "settings.md"), "Key"):
        group = spans(keys)[0].rpartition(".")[0]
        defaults |= {group * key.startswith(".") + key: default for key in spans(keys)}
    del defaults["sinks.NAME"]
    for key, default, _ in rows(prose(DOCS / "sinks.md"), "Key of `sinks.NAME`"):
        defaults[f"sinks.NAME.{spans(key)[0]}"] = default

    assert set(defaults) == set(KEYS)
    for key, field in KEYS.items():
        if isinstance(field.default, str | int | float):
            assert json.dumps(field.default).strip('"') in re.split(r"[`, ]", defaults[key]), key


def test_every_exit_code_has_a_row():
    codes = {getattr(error, "exit_code", 0) for error in vars(errors).values()} | {RUN_AGAIN}
    codes |= {Cancelled(number).exit_code for number in (signal.SIGINT, signal.SIGTERM)}
    listed = ",".join(row[0] for row in rows(COMMANDS[""], "Exit code"))
    assert set(map(int, listed.split(","))) == codes


def test_every_event_has_a_row_with_its_keys_and_steps():
    listed = {spans(row[0])[0]: set(spans(row[2])) for row in rows(COMMANDS["events"], "`event`")}
    real = {}
    for kind in schema("event").schema["oneOf"]:
        keys = dict(kind["properties"])
        event = keys.pop("event")["const"]
        values = [keys[key]["enum"] for key in ("step", "unit") if key in keys]
        real[event] = set(keys).union(*values)
    assert listed == real


def test_every_key_of_the_report_has_a_row():
    assert named(COMMANDS["the-report"], "Key") == set(schema("report").schema["properties"])


def test_every_gauge_has_a_row(tmp_path):
    metrics.deliver(Report(), "store", str(file := tmp_path / "metrics"))
    assert named(COMMANDS["metrics"], "Gauge") == set(re.findall(r"TYPE (\w+)", file.read_text()))


def test_every_extra_has_a_row():
    listed = named(prose(DOCS / "quickstart.md"), "Extra")
    assert listed == set(PROJECT["optional-dependencies"]) - {"dev"}


def test_the_readme_links_every_page():
    linked = {ROOT / path for path in re.findall(r"\]\(([^)#]+)", sections(README)["manual"])}
    assert set(PAGES) - linked == {README}


def test_the_version_is_the_same_everywhere():
    for file in ("CHANGELOG.md", "cluster/kubernetes/Chart.yaml", "jobs/airflow/pyproject.toml"):
        stated = re.search(r'(?m)^(?:## |version: |version = ")([\d.]+)', (ROOT / file).read_text())
        assert stated[1] == PROJECT["version"], file
