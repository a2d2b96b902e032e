"""Fills in what the settings leave open, and keeps it the same from run to run."""

import dataclasses
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import tomli_w

from recorpus.errors import UsageError
from recorpus.models.identity import Model, identify
from recorpus.recipe.settings import NO_MODEL, Embed, Settings
from recorpus.recipe.validate import validate

DEFAULT_MAX_TOKENS = 384


@dataclass(frozen=True)
class Recipe:
    given: Settings
    """What the user asked for. A later `--set` applies to this, so open keys are derived anew."""
    settings: Settings
    """The same with nothing left open: enough to rebuild the same bytes."""
    embedder: Model | None

    @property
    def max_tokens(self) -> int:
        assert self.settings.chunk.max_tokens
        return self.settings.chunk.max_tokens

    def to_json(self) -> dict[str, Any]:
        return {
            "given": self.given.model_dump(),
            "settings": self.settings.model_dump(),
            "embedder": self.embedder and dataclasses.asdict(self.embedder),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        embedder = stored["embedder"] and Model(**stored["embedder"])
        return cls(validate(stored["given"]), validate(stored["settings"]), embedder)

    def to_toml(self) -> str:
        return tomli_w.dumps(self.settings.model_dump(exclude_none=True))


def resolve(
    given: Settings, last: Recipe | None, device: Callable[[], str], *, download: bool = True
) -> Recipe:
    """`device` is asked only when a precision is chosen, since the answer may cost a cluster."""
    tree = given.model_dump()
    embedder = _embedder(given.embed, last, download)
    limit = DEFAULT_MAX_TOKENS
    if embedder:
        limit = min(limit, embedder.max_tokens)
        precision = given.embed.precision or (last and last.settings.embed.precision)
        tree["embed"] |= {
            "revision": embedder.revision,
            "precision": precision or ("bf16" if device() == "cuda" else "fp32"),
            "document_prompt": embedder.document_prompt,
            "query_prompt": embedder.query_prompt,
        }
        if (given.chunk.max_tokens or 0) > embedder.max_tokens:
            raise UsageError(
                f"Setting chunk.max_tokens is {given.chunk.max_tokens}, but {embedder.name} reads "
                f"at most {embedder.max_tokens} tokens and would lose the rest. Lower it, or "
                "choose a model with a longer window."
            )
    tree["chunk"]["max_tokens"] = given.chunk.max_tokens or limit
    return Recipe(given, validate(tree), embedder)


def _embedder(embed: Embed, last: Recipe | None, download: bool) -> Model | None:
    if embed.model == NO_MODEL:
        return None
    prompts = embed.model_dump(include={"document_prompt", "query_prompt"})
    pinned = last.embedder if last and last.embedder and last.embedder.name == embed.model else None
    revision = embed.revision
    if last and pinned and not os.path.isabs(embed.model):
        if revision in (None, pinned.revision, last.given.embed.revision):
            revision = pinned.revision
        # A revision never changes, so the store's record of it needs no files and no network.
        if revision == pinned.revision and prompts == last.given.embed.model_dump(
            include=set(prompts)
        ):
            return pinned
    model = _identify(embed.model, revision, download)
    return dataclasses.replace(model, **{k: v for k, v in prompts.items() if v is not None})


def _identify(name: str, revision: str | None, download: bool) -> Model:
    try:
        return identify(name, revision, download=download)
    except UsageError:
        if download or os.path.isabs(name):
            raise
    # A dry run fetches nothing. An empty digest matches no stored result, as befits a new model.
    return Model(
        name=name,
        revision=revision,
        digest="",
        tokenizer_digest="",
        max_tokens=2**31,
        document_prompt="",
        query_prompt="",
    )
