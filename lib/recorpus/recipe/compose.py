"""Which settings a run uses: the remembered ones or a file's, then single keys, then SOURCE."""

import os
import tomllib
from pathlib import Path
from typing import Any

from recorpus import s3
from recorpus.corpus.aliases import spellings
from recorpus.errors import RecorpusError, UsageError
from recorpus.options import Options
from recorpus.recipe.settings import MODEL_GROUPS, NO_MODEL, Settings
from recorpus.recipe.sinks import REMOVED, is_folder
from recorpus.recipe.validate import validate

Tree = dict[str, Any]
_TIED_TO_MODEL = ("revision", "document_prompt", "query_prompt")


def compose(remembered: Settings | None, options: Options) -> Settings:
    source, config = options.source, options.config
    tree = remembered.model_dump() if remembered else {}
    if config:
        tree = {"sources": tree.get("sources", {})} | _anchored(_read(config), config.parent)
        _anchor_sinks(tree, config.parent)
    changes: Tree = {}
    for override in options.overrides:
        _merge(changes, _parse(override))
    known = set(_group(tree, "sinks"))
    _merge(tree, _forget_old_model(tree, _anchored(changes, Path())))
    _remove_sinks(tree, known)
    _anchor_sinks(tree, Path())
    if source is not None and isinstance(sources := tree.setdefault("sources", {}), dict):
        uri = normal_uri(source)
        _merge(sources, {_name_for(uri, sources): {"uri": uri}})

    settings = validate(tree)
    if not settings.sources:
        raise UsageError("No source yet. Name a folder or an s3:// prefix: recorpus run SOURCE")
    spellings(settings.graph.aliases)  # Contradictions are refused now, not after the models ran.
    if remembered and not options.relocate:
        _refuse_moves(remembered, settings)
    return settings


def removes_sink(override: str) -> bool:
    return REMOVED in _group(_parse(override), "sinks").values()


def normal_uri(uri: str, base: Path = Path()) -> str:
    """One spelling for each place, so that it compares equal from any working directory."""
    if uri.startswith(s3.SCHEME):
        bucket, prefix = s3.split(uri)
        if "@" in bucket or ":" in bucket:
            raise UsageError(
                "An s3:// URI must not hold credentials or a port. Use AWS_ACCESS_KEY_ID, "
                "AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
            )
        return f"{s3.SCHEME}{bucket}/{prefix}".rstrip("/")
    if "://" in uri:
        raise UsageError(f"{uri.split('://')[0]}:// is not supported. Use a folder or s3://.")
    if not uri:
        raise UsageError("An empty path names no folder.")
    return os.path.realpath(base / os.path.expanduser(uri))


def _read(config: Path) -> Tree:
    try:
        tree = tomllib.loads(config.read_text("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read {config}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{config} is not UTF-8, which TOML requires. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{config} is not valid TOML: {error}.") from None
    if not tree:  # What a failed `recorpus recipe > FILE` leaves. It would turn redaction off.
        raise UsageError(f"{config} holds no settings, so it would reset the whole recipe.")
    return tree


def _parse(override: str) -> Tree:
    key, equals, text = override.partition("=")
    if not equals:
        shown = override.split()[0] if override.startswith("sinks.") else override
        raise UsageError(f"--set takes KEY=VALUE, not {shown!r}.")
    value: Any
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text
    for part in reversed(key.strip().split(".")):
        value = {part: value}
    return value  # type: ignore[no-any-return]


def _merge(tree: Tree, changes: Tree) -> None:
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(tree.get(key), dict):
            _merge(tree[key], value)
        else:
            tree[key] = value


def _group(tree: Tree, name: str) -> Tree:
    """A group of keys. One of the wrong type is left for validation to report."""
    return group if isinstance(group := tree.get(name), dict) else {}


def _anchored(tree: Tree, base: Path) -> Tree:
    """Make the folders of sources and models absolute."""
    for name in (sources := _group(tree, "sources")):
        if isinstance(uri := _group(sources, name).get("uri"), str):
            sources[name]["uri"] = normal_uri(uri, base)
    for name in MODEL_GROUPS:
        model = _group(tree, name).get("model")
        named = isinstance(model, str) and model not in ("", NO_MODEL)
        if named and (folder := base / os.path.expanduser(str(model))).is_dir():
            tree[name]["model"] = os.path.abspath(folder)
    return tree


def _anchor_sinks(tree: Tree, base: Path) -> None:
    for name in (sinks := _group(tree, "sinks")):
        url = (sink := _group(sinks, name)).get("url")
        if isinstance(url, str) and url and is_folder(sink.get("kind"), url):
            sink["url"] = os.path.abspath(base / os.path.expanduser(url))


def _remove_sinks(tree: Tree, known: set[str]) -> None:
    for name in [name for name, sink in _group(tree, "sinks").items() if sink == REMOVED]:
        if name not in known:
            raise UsageError(f"The recipe has no sink {name} to remove.")
        del tree["sinks"][name]


def _forget_old_model(tree: Tree, changes: Tree) -> Tree:
    for name in MODEL_GROUPS:
        old, new = _group(tree, name), _group(changes, name)
        if "model" in new and "model" in old and new["model"] != old["model"]:
            for key in _TIED_TO_MODEL:
                old.pop(key, None)
    return changes


def _name_for(uri: str, sources: Tree) -> str:
    """Which of the sources the SOURCE argument stands for."""
    for name in sources:
        if _group(sources, name).get("uri") == uri:
            return name
    if len(sources) == 1:
        return next(iter(sources))
    if sources and "main" not in sources:
        raise UsageError(
            f"The recipe has several sources ({', '.join(sources)}). To move one, pass "
            "--set sources.NAME.uri=... and --relocate."
        )
    return "main"


def _refuse_moves(remembered: Settings, settings: Settings) -> None:
    for name, old in remembered.sources.items():
        new = settings.sources.get(name, old)
        if new.uri != old.uri:
            raise RecorpusError(
                f"This store follows {old.uri}, not {new.uri}. If the source has moved, pass "
                "--relocate; for another corpus, use another --store."
            )
