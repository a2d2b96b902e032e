"""What a model is, apart from where its files lie."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from recorpus import plugins
from recorpus.errors import RecorpusError, UsageError
from recorpus.models import files, hub

PLUGIN = "plugin:"
Kind = Literal["embedders", "extractors"]

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_MODULES = {"Transformer", "Pooling", "Dense", "Normalize"}
_COUNTS_FROM_PADDING = {"roberta", "xlm-roberta", "camembert", "mpnet"}
# Query and document prefixes that model cards prescribe, where the settings files are silent.
_CARD_PROMPTS = (("query: ", "passage: "), ("search_query: ", "search_document: "))


@dataclass(frozen=True)
class Model:
    name: str
    """A hub name, an absolute folder, or `plugin:NAME`."""
    revision: str | None
    """The hub's commit hash. A folder has none."""
    digest: str
    """Of the weights, configuration, tokenizer and pooling."""
    tokenizer_digest: str
    max_tokens: int
    """The longest input, special tokens included."""
    document_prompt: str = ""
    query_prompt: str = ""

    @property
    def plugin(self) -> str | None:
        return self.name.removeprefix(PLUGIN) if self.name.startswith(PLUGIN) else None


def identify(name: str, revision: str | None = None, *, download: bool = True) -> Model:
    """Resolves a folder or a hub name, and downloads the files that are needed."""
    path = Path(name).expanduser()
    if name and path.is_dir():
        folder = path.resolve()
        name, revision = str(folder), None
    elif _HUB_NAME.fullmatch(name):
        folder = hub.snapshot(name, revision, download=download)
        revision = folder.name
    else:
        raise UsageError(f"The model folder {name!r} does not exist.")
    _require_supported(name, folder)
    query_prompt, document_prompt = _prompts(folder)
    return Model(
        name=name,
        revision=revision,
        digest=_digest(folder),
        tokenizer_digest=files.digest(folder, files.TOKENIZER),
        max_tokens=_max_tokens(folder),
        document_prompt=document_prompt,
        query_prompt=query_prompt,
    )


def identify_plugin(name: str, kind: Kind) -> Model:
    """`name` starts with `PLUGIN`. The tokenizer's digest is empty if the plug-in names none."""
    short, plugin = name.removeprefix(PLUGIN), _plugin(name, kind)
    if kind == "extractors":
        return Model(name, None, files.digest_of([name, plugin.fingerprint]), "", max_tokens=2**31)
    for size in ("dimensions", "max_tokens"):
        value = getattr(plugin, size, None)
        plugins.require(short, type(value) is int and value > 0, f"`{size}`: a positive int")
    tokenizer = ""
    if folder := getattr(plugin, "tokenizer", None):
        whole = Path(folder, "tokenizer.json").is_file()
        plugins.require(short, whole, "its `tokenizer` to be a folder with a tokenizer.json")
        tokenizer = files.digest(Path(folder), files.TOKENIZER)
    digest = files.digest_of([name, plugin.fingerprint, plugin.dimensions, tokenizer])
    return Model(name, None, digest, tokenizer, plugin.max_tokens)


def pinned_plugin(model: Model, kind: Kind) -> Any:
    """The class of exactly this plug-in."""
    if identify_plugin(model.name, kind).digest != model.digest:
        raise RecorpusError(
            f"The plug-in {model.plugin} that is installed here has another fingerprint than the "
            "recipe pins, so their results would not match. Install the same release everywhere, "
            "restart programs that have loaded the old one, and run again."
        )
    return _plugin(model.name, kind)


def locate(model: Model) -> Path:
    """The folder that holds exactly this model, downloaded if this machine lacks it.

    Of a plug-in's files, only those of its tokenizer are known.
    """
    if model.plugin:
        return Path(pinned_plugin(model, "embedders").tokenizer if model.tokenizer_digest else "")
    if model.revision is None:
        folder = Path(model.name)
        if not folder.is_dir():
            raise RecorpusError(f"The model folder {folder} does not exist on this machine.")
    elif (local := hub.cached(model.name, model.revision)) and _digest(local) == model.digest:
        return local
    else:
        folder = hub.fetch(model.name, model.revision)
    if _digest(folder) != model.digest:
        raise RecorpusError(
            f"The files in {folder} differ from those of the model {model.name} that the recipe "
            "pins. Restore them, or delete a damaged download so that it is fetched again."
        )
    return folder


def first_position(config: dict[str, Any]) -> int:
    """The position id of a sequence's first token."""
    if config.get("model_type") in _COUNTS_FROM_PADDING:
        return int(config.get("pad_token_id", 1)) + 1
    return 0


def _plugin(name: str, kind: Kind) -> Any:
    method = "embed" if kind == "embedders" else "extract"
    return plugins.load_stage(kind, name.removeprefix(PLUGIN), method)


def _digest(folder: Path) -> str:
    return files.digest(folder, files.deciding(files.names_in(folder)))


def _require_supported(name: str, folder: Path) -> None:
    modules = {m["type"].rpartition(".")[2] for m in files.read_json(folder / "modules.json")}
    if absent := files.lacking(files.names_in(folder)):
        reason = f"it has no {', '.join(absent)}"
    elif "AutoModel" in files.read_json(folder / "config.json").get("auto_map", {}):
        reason = "it needs code from its own repository, which recorpus never runs"
    elif unknown := sorted(modules - _MODULES):
        reason = f"its sentence-transformers module {unknown[0]} is not supported"
    else:
        return
    raise UsageError(f"The model {name} cannot be used: {reason}.")


def _max_tokens(folder: Path) -> int:
    config = files.read_json(folder / "encoder_config/config.json")
    config = config or files.read_json(folder / "config.json")
    positions = config.get("max_position_embeddings")
    stated = files.read_json(folder / "sentence_bert_config.json").get("max_seq_length")
    stated = stated or files.read_json(folder / "tokenizer_config.json").get("model_max_length")
    limits = (stated, positions and positions - first_position(config))
    # A tokenizer with no limit is saved with 1e30.
    return int(min((limit for limit in limits if limit and 0 < limit < 1e9), default=512))


def _prompts(folder: Path) -> tuple[str, str]:
    """The query prompt and the document prompt."""
    settings = files.read_json(folder / "config_sentence_transformers.json")
    prompts = {key: text for key, text in (settings.get("prompts") or {}).items() if text}
    if prompts:
        default = prompts.get(settings.get("default_prompt_name"), "")
        documents = (prompts[key] for key in ("document", "passage", "corpus") if key in prompts)
        return prompts.get("query", default), next(documents, default)
    readme = folder / "README.md"
    card = readme.read_text("utf-8", "replace") if readme.is_file() else ""
    for pair in _CARD_PROMPTS:
        if all(re.search(f"[\"'`]{prompt}", card) for prompt in pair):
            return pair
    return "", ""
