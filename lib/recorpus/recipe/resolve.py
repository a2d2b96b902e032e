"""Fills in what the settings leave open, and keeps it the same from run to run."""

import dataclasses
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import tomli_w

from recorpus.errors import UsageError
from recorpus.formats import plugged
from recorpus.models.extractor import DEFAULT_SCHEMA, Schema
from recorpus.models.identity import Model, identify, identify_plugin
from recorpus.recipe.settings import NO_MODEL, Corpus, ModelChoice, Settings, Workers
from recorpus.recipe.sinks import Sink
from recorpus.recipe.validate import validate
from recorpus.text.redaction import PATTERN_TYPES

DEFAULT_MAX_TOKENS = 384
_PROMPTS = {"document_prompt", "query_prompt"}


@dataclass(frozen=True)
class Recipe:
    given: Settings
    """What the user asked for. A later `--set` applies to this, so open keys are derived anew."""
    settings: Settings
    """The same with nothing left open: enough to rebuild the same bytes."""
    models: dict[str, Model]
    """Those in use, by the name of their group of settings."""

    @property
    def embedder(self) -> Model | None:
        return self.models.get("embed")

    @property
    def max_tokens(self) -> int:
        assert self.settings.chunk.max_tokens
        return self.settings.chunk.max_tokens

    @property
    def header_tokens(self) -> int:
        return _header_tokens(self.settings)

    @property
    def induces(self) -> bool:
        return "extract" in self.models and self.settings.extract.induce

    def precision(self, group: str) -> str:
        return self._how(group, "precision")

    def backend(self, group: str) -> str:
        return self._how(group, "backend")

    def _how(self, group: str, key: str) -> str:
        """A plug-in decides for itself how it runs, and says so in its fingerprint."""
        choice = getattr(self.settings, group)
        return "plugin" if choice.is_plugin else str(getattr(choice, key))

    @property
    def vllm_engines(self) -> int:
        return sum(self.backend(group) == "vllm" for group in self.models)

    def schema(self, group: str) -> Schema:
        """What the `extract` or `redact` model looks for."""
        if group == "redact":
            types = model_types(self.settings)
            return Schema({name: DEFAULT_SCHEMA.entities.get(name, name) for name in types}, {})
        return Schema(self.settings.extract.entities or {}, self.settings.extract.relations or {})

    def on_this_machine(self) -> Self:
        """The same output, with no cluster."""
        local = {"workers": Workers(executor="local"), "corpus": Corpus(engine="embedded")}
        return dataclasses.replace(self, settings=self.settings.model_copy(update=local))

    def with_sinks(self, sinks: dict[str, Sink]) -> Self:
        given, settings = (
            each.model_copy(update={"sinks": sinks}) for each in (self.given, self.settings)
        )
        return dataclasses.replace(self, given=given, settings=settings)

    def to_json(self) -> dict[str, Any]:
        return {
            "given": self.given.model_dump(),
            "settings": self.settings.model_dump(),
            "models": {group: dataclasses.asdict(model) for group, model in self.models.items()},
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        models = {group: Model(**model) for group, model in stored["models"].items()}
        return cls(validate(stored["given"]), validate(stored["settings"]), models)

    def to_toml(self) -> str:
        return tomli_w.dumps(self.settings.model_dump(exclude_none=True))


def resolve(
    given: Settings, last: Recipe | None, device: Callable[[], str], *, download: bool = True
) -> Recipe:
    """`device` is asked only when a precision is chosen, since the answer may cost a cluster."""
    tree, models = given.model_dump(), {}
    for group in groups_in_use(given):
        choice: ModelChoice = getattr(given, group)
        models[group] = model = _model(group, choice, last, download)
        pinned = getattr(last.settings, group).precision if last else None
        tree[group] |= {
            "revision": model.revision,
            "backend": backend(group, given, last),
            "precision": choice.precision or pinned or ("bf16" if device() == "cuda" else "fp32"),
        } | {name: getattr(model, name) for name in _PROMPTS & set(tree[group])}
    if (extract := given.extract).backend != "transformers":
        own = extract.entities is not None
        tree["extract"] |= {
            "entities": extract.entities if own else dict(DEFAULT_SCHEMA.entities),
            "relations": extract.relations or ({} if own else dict(DEFAULT_SCHEMA.relations)),
        }
    tree["formats"]["plugins"] = _format_plugins(given, last)
    tree["chunk"]["max_tokens"] = _max_tokens(given, models.get("embed"))
    return Recipe(given, validate(tree), models)


def backend(group: str, given: Settings, last: Recipe | None) -> str:
    """One that is left open stays as it was, since another would compute every result again."""
    pinned = getattr(last.settings, group).backend if last else None
    return str(getattr(given, group).backend or pinned or "transformers")


def model_types(settings: Settings) -> list[str]:
    """The types to redact that no pattern finds."""
    return sorted(set(settings.redact.types) - set(PATTERN_TYPES))


def groups_in_use(given: Settings) -> list[str]:
    groups = [group for group in ("embed", "extract") if getattr(given, group).model != NO_MODEL]
    if not (types := model_types(given)):
        return groups
    if given.redact.model == NO_MODEL:
        raise UsageError(f"Redacting {', '.join(types)} needs a model, but redact.model is none.")
    return [*groups, "redact"]


def _format_plugins(given: Settings, last: Recipe | None) -> dict[str, bool]:
    """Those installed. Were one to go unnoticed, its documents would count as deleted."""
    here = set(plugged.by_suffix().values())
    for name, needed in (
        (last.settings.formats.plugins if last else {}) | given.formats.plugins
    ).items():
        if needed and name not in here:
            raise UsageError(
                f"The recipe reads files with the format plug-in {name}, which is not installed. "
                f"Install it, or drop its documents with --set formats.plugins.{name}=false."
            )
        if name in here and not needed:
            raise UsageError(
                f"Setting formats.plugins.{name} is false, but that plug-in is installed. "
                f"Uninstall it, or pass --set formats.plugins.{name}=true."
            )
    return dict.fromkeys(sorted(here), True)


def _header_tokens(settings: Settings) -> int:
    return settings.context.header_tokens if settings.context.graph_header else 0


def _max_tokens(given: Settings, embedder: Model | None) -> int:
    wanted, header = given.chunk.max_tokens, _header_tokens(given)
    if not embedder:
        return wanted or DEFAULT_MAX_TOKENS
    if (wanted or 32) + header > embedder.max_tokens:
        added = f" and context.header_tokens adds {header}" if header else ""
        raise UsageError(
            f"Setting chunk.max_tokens is {wanted or 'open'}{added}, "
            f"but {embedder.name} reads at most {embedder.max_tokens} tokens and would lose the "
            "rest. Lower it, or choose a model with a longer window."
        )
    return wanted or min(DEFAULT_MAX_TOKENS, embedder.max_tokens - header)


def _model(group: str, choice: ModelChoice, last: Recipe | None, download: bool) -> Model:
    prompts, revision = choice.model_dump(include=_PROMPTS), choice.revision
    pinned = last.models.get(group) if last else None
    if last and pinned and pinned.name == choice.model and pinned.revision:
        before: ModelChoice = getattr(last.given, group)
        if revision in (None, before.revision):
            revision = pinned.revision
        # A revision never changes, so the store's record of it needs no files and no network.
        if revision == pinned.revision and prompts == before.model_dump(include=_PROMPTS):
            return pinned
    if choice.is_plugin:
        model = identify_plugin(choice.model, "embedders" if group == "embed" else "extractors")
    else:
        model = _identify(choice.model, revision, download)
    return dataclasses.replace(model, **{k: v for k, v in prompts.items() if v is not None})


def _identify(name: str, revision: str | None, download: bool) -> Model:
    try:
        return identify(name, revision, download=download)
    except UsageError:
        if download or os.path.isabs(name):
            raise
    # A dry run fetches nothing. An empty digest matches no stored result, as befits a new model.
    return Model(name, revision, digest="", tokenizer_digest="", max_tokens=2**31)
