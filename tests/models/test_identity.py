import json
import shutil
import subprocess
import sys
from dataclasses import asdict, replace

import huggingface_hub
import pytest

from models.random_models import save_model
from models.samples import E5, GRANITE, MINILM, NER
from recorpus.errors import RecorpusError, UsageError
from recorpus.models import devices
from recorpus.models.identity import Model, identify, locate


@pytest.fixture
def folder(tmp_path):
    save_model(tmp_path / "model", "bert")
    return tmp_path / "model"


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))


def cut_off_the_hub(monkeypatch):
    calls = []

    def refuse(*args, **kwargs):
        calls.append(args)
        raise ConnectionError("no route")

    monkeypatch.setattr(huggingface_hub.HfApi, "model_info", refuse)
    return calls


@pytest.mark.parametrize(
    ("name", "limit", "prompts"),
    [
        (MINILM, 256, ("", "")),
        (E5, 512, ("query: ", "passage: ")),
        (GRANITE, 8192, ("", "")),
        (NER, 512, ("", "")),
    ],
)
def test_limit_and_prompts_come_from_the_models_files(name, limit, prompts):
    model = identify(name)
    assert (model.max_tokens, (model.query_prompt, model.document_prompt)) == (limit, prompts)
    assert len(model.revision) == 40
    assert Model(**json.loads(json.dumps(asdict(model)))) == model


def test_a_copy_under_another_name_is_the_same_model(tmp_path):
    model = identify(E5)
    copy = shutil.copytree(locate(model), tmp_path / "copy")
    assert identify(str(copy)) == replace(model, name=str(copy), revision=None)


def test_a_pinned_model_needs_no_network(monkeypatch):
    model = identify(MINILM)
    calls = cut_off_the_hub(monkeypatch)
    assert identify(MINILM, model.revision) == identify(MINILM, download=False) == model
    assert locate(model).name == model.revision
    assert not calls


def test_a_downloaded_model_is_used_when_the_hub_is_down(monkeypatch):
    model = identify(MINILM)
    cut_off_the_hub(monkeypatch)
    assert identify(MINILM) == model


def test_a_node_fetches_what_it_lacks_quietly(request, capfd):
    model = identify(MINILM)
    request.getfixturevalue("empty_cache")
    with pytest.raises(UsageError, match="not been downloaded"):
        identify(MINILM, download=False)
    pooling = locate(model) / "1_Pooling" / "config.json"
    pooling.unlink()
    locate(model)
    assert pooling.exists()
    assert capfd.readouterr() == ("", "")


def test_an_unreachable_hub_is_named(empty_cache, monkeypatch):
    cut_off_the_hub(monkeypatch)
    with pytest.raises(UsageError, match=r"Cannot download .* no route"):
        identify(MINILM)


def test_an_unknown_model_or_folder_is_refused(tmp_path):
    with pytest.raises(UsageError, match="does not offer it"):
        identify("sentence-transformers/no-such-model")
    with pytest.raises(UsageError, match="does not exist"):
        identify(str(tmp_path / "absent"))


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("tokenizer.json", None, "has no tokenizer.json"),
        ("model.safetensors", None, "has no model.safetensors"),
        ("config.json", "{", "Cannot read"),
        ("config.json", '{"auto_map": {"AutoModel": "code.Model"}}', "never runs"),
        ("modules.json", '[{"type": "sentence_transformers.models.LSTM"}]', "module LSTM"),
    ],
)
def test_unsupported_files_are_refused(folder, file, content, message):
    (folder / file).unlink()
    if content:
        (folder / file).write_text(content)
    with pytest.raises(UsageError, match=message):
        identify(str(folder))


@pytest.mark.parametrize(
    "file", ["model.safetensors", "config.json", "1_Pooling/config.json", "tokenizer.json"]
)
def test_a_changed_file_makes_another_model(folder, file):
    before = identify(str(folder))
    with (folder / file).open("ab") as opened:
        opened.write(b" ")
    after = identify(str(folder))
    assert after.digest != before.digest
    assert (after.tokenizer_digest != before.tokenizer_digest) == (file == "tokenizer.json")
    with pytest.raises(RecorpusError, match="differ from"):
        locate(before)


def test_declared_prompts_win_over_the_card_and_leave_the_digest_alone(folder):
    before = identify(str(folder))
    (folder / "README.md").write_text('Start with "query: " or "passage: ".')
    prompts = {"prompts": {"query": "Ask: ", "passage": "Tell: "}}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    assert identify(str(folder)) == replace(before, query_prompt="Ask: ", document_prompt="Tell: ")


def test_identifying_imports_nothing_heavy(folder):
    code = (
        "import sys; from recorpus.models.identity import identify; identify(sys.argv[1]); "
        "print(*{'numpy', 'torch', 'huggingface_hub', 'blake3'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", code, folder]).strip()


def test_hardware_names_the_library_that_computes():
    import onnxruntime

    assert f"onnxruntime {onnxruntime.__version__}" in devices.hardware("cpu")
