"""Formats, embedders and extractors from a package that is really installed."""

import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pytest

import recorpus
from driver import MINILM, Project, counts, patched, sums
from recorpus import formats, plugins
from recorpus.formats import plugged
from recorpus.machines import Machines
from recorpus.models.identity import identify, identify_plugin, locate
from recorpus.models.plugged import PluggedEmbedder, PluggedExtractor, counter_for
from recorpus.options import Options
from recorpus.progress import Work
from recorpus.proof.doctor import _invariance
from recorpus.recipe.compose import compose
from recorpus.recipe.resolve import resolve
from recorpus.workers.executor import Placement
from recorpus.workers.stages import STAGES

ENTRY_POINTS = """
[recorpus.formats]
card = cards:Cards
[recorpus.embedders]
hashing = cards:Hashing
sociable = cards:Sociable
[recorpus.extractors]
ships = cards:Ships
"""
SETTINGS = ("embed.model=plugin:hashing", "extract.model=plugin:ships", "workers.cpus=1")


def forget():
    for cached in (plugins._entries, plugins.installed, plugged.by_suffix, plugged._plugin):
        cached.cache_clear()


@contextmanager
def installed(site, package, entry_points):
    (info := site / f"{package}-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(entry_points)
    sys.path_importer_cache.clear()
    forget()
    try:
        yield info
    finally:
        shutil.rmtree(info)
        forget()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    shutil.copy(Path(__file__).with_name("cards.py"), folder)
    with pytest.MonkeyPatch.context() as patch, installed(folder, "cards", ENTRY_POINTS):
        patch.syspath_prepend(folder)
        yield folder
    sys.modules.pop("cards", None)


@pytest.fixture(scope="module")
def machines(site):
    with Machines(keep_warm=True) as warm:
        yield warm


@pytest.fixture
def harbour(tmp_path, machines):
    project = Project(tmp_path, machines, SETTINGS)
    project.write("tug.CARD", "Tugs\nThe MV Otter pulls the MV Heron home\nBoth are painted green")
    project.write("note.md", "Puffins nest on the outer cliffs.")
    return project


def recipe_for(project, *overrides):
    options = Options(str(project.source), overrides=(*SETTINGS, *overrides))
    return resolve(compose(None, options), None, lambda: "cpu")


def test_plug_ins_build_a_corpus_that_equals_a_rebuild_and_can_be_searched(harbour):
    assert counts(harbour.run()) == {"new": 2}
    corpus = recorpus.Corpus(harbour.uri)
    (hit,) = corpus.search("painted green", mode="dense", k=1)
    assert (hit.path, hit.title, hit.page) == ("tug.CARD", "Tugs", 2)
    assert corpus.latest.edges(["head_name", "type", "tail_name"]).read_all().to_pylist()[-1] == {
        "head_name": "MV Otter",
        "type": "tows",
        "tail_name": "MV Heron",
    }
    harbour.assert_equals_rebuild()


def test_a_new_fingerprint_redoes_exactly_its_stage(harbour, site):
    harbour.run()
    for plugin, done in {
        "Cards": {"documents_parsed": 1},
        "Ships": {"chunks_extracted": 3},
        "Hashing": {"chunks_embedded": 3},
    }.items():
        before = harbour.store.latest.recipe.embedder
        (site / f"{plugin}.release").write_text("2")
        work = harbour.run()["work"]
        stages = ("documents_parsed", "chunks_embedded", "chunks_extracted")
        assert {name: work[name] for name in stages if work[name]} == done
    assert harbour.run()["outcome"] == "unchanged"
    with pytest.raises(recorpus.RecorpusError, match=r"hashing .* has another fingerprint"):
        PluggedEmbedder(before, "cpu", 1)


def test_a_format_that_fails_on_a_file_costs_only_that_file(harbour):
    for title in ("bad", "offline", "crash"):
        harbour.write(f"{title}.card", title)
    harbour.write("binary.card", b"\xff secret")
    report = harbour.run()
    found = {item["path"]: (item["reason"], item["error"]) for item in report["items"]}
    assert found["bad.card"] == ("bad content", "not a card")
    assert found["binary.card"] == ("bad content", "the plug-in card raised UnicodeDecodeError")
    assert found["offline.card"][0] == "unreadable just now"
    assert "crashes the card parser" in found["crash.card"][1]
    assert harbour.paths() == ["note.md", "tug.CARD"]


def test_an_extractor_redacts_only_the_types_that_it_declares(harbour):
    harbour.run("redact.model=plugin:ships", 'redact.types=["ship"]')
    assert b"Otter" not in harbour.stored_bytes()
    with pytest.raises(recorpus.UsageError, match="nothing finds person"):
        harbour.run('redact.types=["person"]')


def test_a_redaction_model_that_fails_does_not_quote_the_text(harbour):
    recipe = recipe_for(harbour, "redact.model=plugin:ships", 'redact.types=["ship"]')
    compute = STAGES["redactions"].load(recipe, Placement("cpu", 1))
    with pytest.raises(recorpus.RecorpusError, match="raised ValueError") as raised:
        compute(pa.table({"text": ["explode secret"]}), Work())
    assert "secret" not in str(raised.value)


def test_doctor_finds_an_embedder_that_depends_on_its_batch(harbour):
    executor = harbour.machines.executor((recipe := recipe_for(harbour)).settings.workers)
    assert "same bits" in _invariance(recipe, executor)
    assert all(locate(model).is_dir() for model in recipe.models.values())
    with pytest.raises(recorpus.RecorpusError, match="vectors depend on their batch") as raised:
        _invariance(recipe_for(harbour, "embed.model=plugin:sociable"), executor)
    assert "plugin:sociable" in str(raised.value) and "fp32" not in str(raised.value)


def test_verify_compares_a_plug_ins_vectors_from_other_hardware_by_cosine(harbour):
    harbour.run()
    other = "from recorpus.models import devices; devices.hardware = lambda device: 'Another'"
    env = patched(harbour.root, other)
    env["PYTHONPATH"] += os.pathsep + str(Path(sys.modules["cards"].__file__).parent)
    result = harbour.json("verify", env=env)
    assert result["other_hardware"][1] == "Another" and result["lowest_cosine"] > 0.9999


def test_a_store_is_read_where_its_plug_ins_are_not_installed(harbour):
    harbour.run()
    harbour.retract("note.md")
    assert harbour.json("status")["documents"] == 1  # A command's path lacks the test's packages.
    harbour.cli("export", out := harbour.root / "out", "--version", 1)
    assert sums(out) == sums(harbour.export(1))
    assert "tug.CARD" in harbour.cli("search", "green", "--mode=bm25").out
    assert "hashing is not installed" in harbour.cli("search", "green", code=2).err


def test_documents_outlive_their_plug_in_until_they_are_given_up(harbour, site):
    harbour.run("embed.model=none", "extract.model=none")
    with pytest.raises(recorpus.UsageError, match="false, but that plug-in is installed"):
        harbour.run("formats.plugins.card=false")
    listed = site / "cards-1.0.dist-info/entry_points.txt"
    try:
        listed.write_text("")
        forget()
        with pytest.raises(recorpus.UsageError, match="plug-in card, which is not installed"):
            harbour.run()
        assert harbour.paths() == ["note.md", "tug.CARD"]
        with pytest.raises(recorpus.UsageError, match="hashing is not installed"):
            harbour.run("formats.plugins.card=false", "embed.model=plugin:hashing")
        assert harbour.run("formats.plugins.card=false")["deleted"] == 1
    finally:
        listed.write_text(ENTRY_POINTS)
        forget()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("unmarked = cards:Unmarked", "unmarked needs a `fingerprint`"),
        ("card = cards:Twin", "packages cards and other each add card"),
        ("twin = cards:Twin", r"twin claims \.card files, which the format card reads"),
        ("greedy = cards:Greedy", r"greedy claims \.pdf files"),
        ("csv = cards:Twin", "csv needs a name that no built-in format has"),
        ("odd = cards:Ships", "odd needs to be a class with the method `read`"),
        ("lost = nowhere:Lost", "lost .* does not load: ModuleNotFoundError"),
    ],
)
def test_a_faulty_plug_in_is_refused_before_any_work(harbour, site, entry, message):
    with (
        installed(site, "other", f"[recorpus.formats]\n{entry}\n"),
        pytest.raises(recorpus.UsageError, match=message),
    ):
        harbour.run()
    assert not harbour.store.exists


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("format", "text", "card returned str, not a recorpus.Document"),
        ("format", "page", "wrong type of `page`"),
        ("embed", "nan", "hashing returned NaN"),
        ("embed", "short", r"shape \(1, 1\), not \(1, 64\)"),
        ("embed", "none", r"shape \(\)"),
        ("embed", "ragged", "no array of numbers"),
        ("embed", "raise", "hashing failed to embed: KeyError.*no quota"),
        ("extract", "few", "one recorpus.Extraction a text"),
        ("extract", "span", "mark no characters"),
        ("extract", "link", "no index into the mentions"),
        ("extract", "score", "from 0 to 1"),
        ("extract", "explode", "ships failed to extract: ValueError"),
    ],
)
def test_wrong_output_is_an_error_that_names_the_plug_in(site, kind, text, message):
    embedder = PluggedEmbedder(identify_plugin("plugin:hashing", "embedders"), "cpu", 1)
    extractor = PluggedExtractor(identify_plugin("plugin:ships", "extractors"), "cpu", 1, 0.5)
    calls = {
        "format": lambda texts: formats.parse("card", texts[0].encode()),
        "embed": embedder.embed,
        "extract": extractor.extract,
    }
    with pytest.raises(recorpus.RecorpusError, match=message):
        calls[kind]([text])


def test_chunks_are_counted_with_the_tokenizer_that_an_embedder_names(site, monkeypatch):
    def count():
        return counter_for(identify_plugin("plugin:hashing", "embedders")).full(["kittiwakes"])

    assert count() == [1]
    folder = locate(identify(MINILM))
    monkeypatch.setattr(plugins.load("embedders", "hashing"), "tokenizer", folder, raising=False)
    assert count() == counter_for(identify(MINILM)).full(["kittiwakes"]) != [1]
