"""Finds out before any work whether the models can do what the recipe asks of them."""

from recorpus.errors import UsageError
from recorpus.models import vllm_engine
from recorpus.models.backends import require_backend
from recorpus.models.files import read_json
from recorpus.models.identity import Model, locate, pinned_plugin
from recorpus.models.tags import entity_types
from recorpus.recipe.resolve import Recipe, backend, groups_in_use, model_types
from recorpus.recipe.settings import Settings
from recorpus.text.redaction import PATTERN_TYPES


def check_backends(given: Settings, last: Recipe | None) -> None:
    """For work on this machine, before any model is downloaded."""
    for group in groups_in_use(given):
        if getattr(given, group).is_plugin:
            continue
        try:
            require_backend(backend(group, given, last))
        except UsageError as error:
            raise UsageError(
                f"Setting {group}.backend: {error} Or run on a Ray cluster whose workers have it."
            ) from None


def check_models(recipe: Recipe, last: Recipe | None) -> None:
    """A type that a model never finds would leave its values unredacted, and say nothing."""
    for group in recipe.models:
        if recipe.backend(group) == "vllm":
            vllm_engine.dtype_for(recipe.precision(group))
    for group in ("extract", "redact"):
        model, choice = recipe.models.get(group), getattr(recipe.settings, group)
        checked = last and (last.models.get(group), getattr(last.settings, group)) == (
            model,
            choice,
        )
        if not model or checked or recipe.backend(group) in ("gliner2", "vllm"):
            continue
        known = _types_found(model, group)
        if group == "redact" and (unknown := set(model_types(recipe.settings)) - known):
            raise UsageError(
                f"Setting redact.types: nothing finds {', '.join(sorted(unknown))}. Patterns find "
                f"{', '.join(PATTERN_TYPES)}, and {model.name} finds "
                f"{', '.join(sorted(known)) or 'only the `types` that its class lists'}."
            )


def _types_found(model: Model, group: str) -> set[str]:
    if model.plugin:
        return {name.lower() for name in getattr(pinned_plugin(model, "extractors"), "types", ())}
    config = read_json(locate(model) / "config.json")
    if not any("TokenClassification" in name for name in config.get("architectures", ())):
        raise UsageError(
            f"Setting {group}.model: {model.name} is not a token classifier. Choose one, or "
            f"the {group}.backend that this model is made for."
        )
    return set(entity_types(config["id2label"].values()))
