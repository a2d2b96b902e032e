"""A source and a store to try things on, through the library and through the command."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

import jsonschema
import pyarrow as pa
import pyarrow.parquet as pq

from recorpus.deliver.export import export
from recorpus.history.reading import opened
from recorpus.options import Options
from recorpus.progress import Progress
from recorpus.report import Report
from recorpus.run import run
from recorpus.search.searcher import Searcher
from recorpus.store.store import Store
from recorpus.upkeep import purge, republish

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
NO_MODELS = ("embed.model=none", "extract.model=none", "chunk.max_tokens=64")
EMBEDDING = (f"embed.model={MINILM}", "extract.model=none", "chunk.max_tokens=64")
EVERYTHING = (f"embed.model={MINILM}", "chunk.max_tokens=64")
COMMAND = [sys.executable, "-m", "recorpus"]
SHARED = Path(__file__).resolve().parents[2] / "shared"


def schema(name):
    text = files("recorpus").joinpath(f"schemas/{name}.json").read_text()
    return jsonschema.Draft202012Validator(json.loads(text))


_REPORT = schema("report")
STATUSES = ("new", "updated", "renamed", "unchanged", "skipped", "errors", "deleted")


def counts(report):
    return {name: report[name] for name in STATUSES if report[name]}


def sums(folder):
    return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in folder.iterdir()}


class Project:
    def __init__(self, root, machines, settings=NO_MODELS, store=None):
        self.root, self.machines, self.settings = root, machines, settings
        self.source = root / "source"
        self.source.mkdir(parents=True)
        self.uri = store or str(root / "store")

    @property
    def store(self):
        return Store(self.uri)

    def write(self, path, content):
        file = self.source / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def run(self, *overrides, **options):
        """The first run names the source and the settings. Later ones rely on the store."""
        if not self.store.latest:
            options.setdefault("source", str(self.source))
            overrides = (*self.settings, *overrides)
        report = Report()
        run(self.store, Options(overrides=overrides, **options), report, self.machines)
        result = report.to_json()
        _REPORT.validate(result)
        assert result["scanned"] == sum(result[name] for name in STATUSES[:-1])
        return result

    def first_arguments(self):
        return [str(self.source), *(f"--set={setting}" for setting in self.settings)]

    def start(self, *arguments, env=None, **options):
        return subprocess.Popen(
            [*COMMAND, *map(str, arguments), "--store", self.uri],
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def cli(self, *arguments, code=0, **options):
        process = self.start(*arguments, **options)
        process.out, process.err = process.communicate(timeout=600)
        assert process.returncode == code, process.err
        assert "Traceback" not in process.err
        return process

    def json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).out)

    def export(self, version=None, **options):
        folder = Path(tempfile.mkdtemp(dir=self.root))
        with opened(self.store, version) as snapshot:
            export(snapshot, folder, **options)
        return folder

    def chunks(self, version=None):
        return pq.read_table(self.export(version) / "corpus.parquet").to_pylist()

    def paths(self, version=None):
        return pq.read_table(self.export(version) / "documents.parquet")["path"].to_pylist()

    def search(self, query, mode="bm25", k=10, where=(), version=None):
        with opened(self.store, version) as snapshot:
            return Searcher(snapshot).search([query], mode, k, where)[0]

    def retract(self, *paths):
        return republish.retract(self.store, paths, self.machines, Progress())

    def restore(self, *paths):
        return self.run(restore=republish.retracted_names(self.store, paths))

    def rollback(self, number):
        return republish.rollback(self.store, number, self.machines, Progress())

    def purge(self, *paths, **options):
        return purge.purge(self.store, paths, self.machines, Progress(), **options)

    def rebuilt(self):
        """A copy of the source, built in an empty store from the recipe that this one prints."""
        other = Project(Path(tempfile.mkdtemp(dir=self.root)), self.machines, ())
        shutil.copytree(self.source, other.source, symlinks=True, dirs_exist_ok=True)
        (config := other.root / "recipe.toml").write_text(self.store.latest.recipe.to_toml())
        other.run(config=config, retractions=self.store.retractions)
        return other

    def assert_equals_rebuild(self):
        other = self.rebuilt()
        assert sums(self.export()) == sums(other.export())
        assert self.store.latest.digest == other.store.latest.digest
        shutil.rmtree(other.root)

    def stored_bytes(self):
        location = self.store.location
        return b"\n".join(decoded(name, location.read(name)) for name, _ in location.walk())


def decoded(name, data):
    """A file's name and bytes, and every value in it if it is compressed."""
    values = ""
    if data[:4] == data[-4:] == b"PAR1":
        values = repr(pq.read_table(pa.BufferReader(data)).to_pylist())
    return b"\n".join([name.encode(), data, values.encode()])


def patched(folder, code):
    """An environment in which every Python process runs `code` first, workers included."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.getenv("PYTHONPATH")]))}


def effort(name, quick):
    """How long a test of endurance goes on: RECORPUS_TEST_<NAME>, or a number that suits CI."""
    return int(os.environ.get(f"RECORPUS_TEST_{name}", quick))
