"""The recipe's aliases, checked. This imports no Spark, so that settings can be refused early."""

from collections.abc import Mapping, Sequence

from recorpus.errors import UsageError
from recorpus.text.mentions import entity_key


def spellings(aliases: Mapping[str, Sequence[str]]) -> list[tuple[str, str, str, str]]:
    """For each key that the recipe names: it, its spelling, and its entity's key and name."""
    found: dict[str, tuple[str, str, str, str]] = {}
    for name in sorted(aliases):
        for spelling in (name, *sorted(aliases[name])):
            if not (key := entity_key(spelling)):
                raise UsageError(f"graph.aliases has a blank spelling under {name!r}.")
            *_, owner = found.setdefault(key, (key, spelling, entity_key(name), name))
            if owner != name:
                raise UsageError(
                    f"graph.aliases gives {spelling!r} to both {owner!r} and {name!r}. "
                    "List all spellings of an entity under one name."
                )
    return list(found.values())
