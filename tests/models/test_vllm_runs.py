"""Whole runs with the vllm back ends: on vLLM where it is installed, and else on a stand-in."""

import tomllib
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from driver import EMBEDDING, Project
from models.random_models import save_model
from models.samples import cosines
from recorpus.errors import UsageError
from recorpus.machines import Machines
from recorpus.recipe import fingerprints
from recorpus.recipe.resolve import resolve
from recorpus.recipe.validate import validate

REAL = bool(find_spec("vllm"))
STAND_IN = str(Path(__file__).with_name("stand_in"))
without_vllm = pytest.mark.skipif(REAL, reason="needs an environment without vllm")


@pytest.fixture
def with_vllm(monkeypatch):
    """Workers of their own, since a worker takes its parent's import path when it starts."""
    if not REAL:
        monkeypatch.syspath_prepend(STAND_IN)
    with Machines(keep_warm=True) as machines:
        yield machines


@pytest.fixture
def inducing(tmp_path, with_vllm):
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    if not REAL:
        model = save_model(tmp_path / "model", "llama", max_position_embeddings=4096)
        Path(model, "chat_template.jinja").write_text("[CLS]{{ messages[0].content }}[SEP]")
    settings = ("embed.model=none", f"extract.model={model}", "extract.backend=vllm")
    more = ("extract.induce=true", "extract.precision=bf16", "extract.threshold=0.0")
    return Project(tmp_path, with_vllm, settings + more)


def test_vllm_embeds_a_corpus_that_is_searched_without_it(tmp_path, machines):
    project = Project(tmp_path, machines, (*EMBEDDING, "embed.backend=vllm"))
    project.write("tides.txt", "Tides are caused by the gravity of the Moon and the Sun.")
    project.write("bread.txt", "Sourdough rises because yeast and bacteria ferment its flour.")
    env = {} if REAL else {"PYTHONPATH": STAND_IN}
    first = project.json("run", *project.first_arguments(), env=env)
    by_vllm = np.array([chunk["embedding"] for chunk in project.chunks()])

    hits = project.json("search", "why does the sea rise and fall", "--mode=dense")["hits"]
    assert [hit["path"] for hit in hits] == ["tides.txt", "bread.txt"]
    assert tomllib.loads(project.cli("recipe").out)["embed"]["backend"] == "vllm"

    second = project.run("embed.backend=transformers")
    for count in ("chunks_embedded", "tokens_embedded"):
        assert first["work"][count] == second["work"][count] > 0
    assert second["work"]["documents_parsed"] == 0
    assert cosines(by_vllm, np.array([c["embedding"] for c in project.chunks()])).min() > 0.9999


def test_only_new_documents_have_a_schema_induced(inducing):
    inducing.write("ada.txt", "Ada Lovelace works for Acme in London.")
    inducing.write("marie.txt", "Marie Curie was born in Warsaw.")
    work = inducing.run()["work"]
    assert (work["schemas_induced"], work["chunks_extracted"]) == (2, 2)

    inducing.write("alan.txt", "Alan Turing taught in Manchester.")
    work = inducing.run()["work"]
    assert (work["schemas_induced"], work["chunks_extracted"]) == (1, 1)

    (inducing.source / "marie.txt").unlink()
    inducing.run("retention.versions=1")
    inducing.cli("gc")
    assert b"Warsaw" not in inducing.stored_bytes()
    (inducing.source / "ada.txt").rename(inducing.source / "lovelace.txt")
    work = inducing.run()["work"]
    assert (work["schemas_induced"], work["chunks_extracted"]) == (0, 0)
    inducing.assert_equals_rebuild()


@without_vllm
def test_a_chunk_is_searched_for_the_types_of_each_document_that_holds_it(inducing):
    shared = "\n\n# next\n\nand then they all went on a long walk to Lisbon before it got dark."
    opening = "# {} of the week\n\nthese are the ones that we have come to like the most by far."
    inducing.write("a.md", opening.format("cities") + shared)
    inducing.write("b.md", opening.format("ports") + shared)

    def nodes():
        table = pq.read_table(inducing.export() / "graph-nodes.parquet")
        return [(node["name"], node["type"]) for node in table.to_pylist()]

    assert inducing.run()["work"]["chunks_extracted"] == 4
    inducing.write("b.md", opening.format("towns") + shared)
    assert inducing.run()["work"]["chunks_extracted"] == 2
    assert nodes() == [("Lisbon", "cities")]
    (inducing.source / "a.md").unlink()
    assert inducing.run()["work"]["chunks_extracted"] == 0
    assert nodes() == [("Lisbon", "towns")]
    inducing.assert_equals_rebuild()


@without_vllm
@pytest.mark.parametrize("group", ["embed", "extract", "redact"])
def test_a_missing_vllm_is_reported_before_any_work(project, group):
    project.write("a.txt", "Some text.")
    settings = (f"{group}.model=nobody/nothing", f"{group}.backend=vllm", 'redact.types=["person"]')
    with pytest.raises(UsageError, match=f"{group}.backend: The vllm back end is not installed"):
        project.run(*settings)
    assert not project.store.exists


def test_vllm_refuses_int8_before_any_work(tmp_path, with_vllm):
    project = Project(tmp_path, with_vllm, (*EMBEDDING, "embed.backend=vllm"))
    project.write("a.txt", "Some text.")
    with pytest.raises(UsageError, match="no precision int8"):
        project.run("embed.precision=int8")
    assert not project.store.exists


def test_the_back_end_stays_until_another_is_named(tmp_path):
    def recipe(last=None, **embed):
        model = {"model": folder, **embed}
        return resolve(
            validate({"embed": model, "extract": {"model": "none"}}), last, lambda: "cpu"
        )

    folder = save_model(tmp_path, "bert")
    usual, first = recipe(), recipe(backend="vllm")
    assert usual.backend("embed") == "transformers"
    assert fingerprints.stages(first)["vectors"] != fingerprints.stages(usual)["vectors"]
    assert fingerprints.stages(recipe(recipe(first))) == fingerprints.stages(first)
    assert recipe(first, backend="transformers").settings == usual.settings
