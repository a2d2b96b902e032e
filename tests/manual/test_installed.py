"""The wheel, away from the checkout, with no Java, no extras and no settings."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

from driver import patched
from manual.pages import ROOT

WITHOUT_EXTRAS = """
import sys

for name in "gliner2 lancedb langchain_core llama_index psycopg qdrant_client rapidocr ray".split():
    sys.modules[name] = None
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", folder, ROOT], check=True)
    (file,) = folder.iterdir()
    return file


@pytest.fixture(scope="module")
def site(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*pip, "--target", folder, wheel], check=True)
    return folder


@pytest.fixture
def installed(site, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/ferry.md").write_text("# Travel\n\nThe ferry leaves Bergen at seven.\n")
    (tmp_path / "docs/lab.html").write_text("<h1>Lab</h1><p>Keep the freezer doors shut.</p>")
    path = os.pathsep.join([str(site), patched(tmp_path, WITHOUT_EXTRAS)["PYTHONPATH"]])
    env = os.environ | {"PATH": str(site / "bin"), "PYTHONPATH": path}
    env.pop("JAVA_HOME", None)

    def call(*command, code=0):
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        return done

    return call


def test_the_wheel_holds_every_file_of_the_package(wheel):
    files = [file for file in (ROOT / "lib/recorpus").rglob("*") if file.is_file()]
    wanted = {str(file.relative_to(ROOT / "lib")) for file in files if file.suffix != ".pyc"}
    assert {"recorpus/py.typed", "recorpus/schemas/report.json"} <= wanted
    with zipfile.ZipFile(wheel) as opened:
        assert {name for name in opened.namelist() if name.startswith("recorpus/")} == wanted


def test_it_runs_and_searches(installed, site):
    where = installed(sys.executable, "-c", "import recorpus; print(recorpus.__file__)").stdout
    assert where.startswith(str(site))
    assert json.loads(installed("recorpus", "run", "docs", "--json").stdout)["new"] == 2
    found = json.loads(installed("recorpus", "search", "when is the boat?", "--json").stdout)
    assert found["hits"][0]["path"] == "ferry.md"


@pytest.mark.parametrize(
    ("remedy", "setting"),
    [
        ("recorpus[lancedb]", 'sinks.a={kind = "lancedb", url = "a"}'),
        ("`ray` extra", "workers.address=local"),
    ],
)
def test_a_missing_extra_is_named(installed, remedy, setting):
    said = installed("recorpus", "run", "docs", "--set", setting, code=2).stderr
    assert remedy in said
