"""Each stage's fingerprint covers what decides its output, and nothing else."""

from collections.abc import Iterable
from dataclasses import dataclass

from recorpus import formats
from recorpus.hashing import fingerprint, text_hash
from recorpus.models.embedder import EMBED_RULES
from recorpus.models.tokens import COUNT_RULES
from recorpus.recipe.resolve import Recipe
from recorpus.text import rules


def parser(recipe: Recipe, format: str) -> str:
    """Decides whether a file's bytes are bad, so it alone keys such a result."""
    limits = recipe.settings.formats
    return fingerprint(
        formats.parser_fingerprint(format, limits.ocr), limits.cpu_seconds, limits.memory_mb
    )


def chunker(recipe: Recipe) -> str:
    model = recipe.embedder
    counting = model and (model.tokenizer_digest, model.document_prompt)
    return fingerprint(rules.chunking(), recipe.settings.chunk.model_dump(), COUNT_RULES, counting)


@dataclass(frozen=True)
class Reading:
    """The two fingerprints under which a file of some format may have a stored result."""

    good: str
    bad: str

    def key(self, content_hash: str) -> str:
        return text_hash(content_hash + self.good)

    def bad_key(self, content_hash: str) -> str:
        return text_hash(content_hash + self.bad)


def reading(recipe: Recipe, format: str) -> Reading:
    bad = parser(recipe, format)
    return Reading(fingerprint(bad, chunker(recipe)), bad)


def stages(recipe: Recipe) -> dict[str, str]:
    """The fingerprint of each stage that works on chunk texts, by the name of its table."""
    found = {"terms": fingerprint(rules.terms())}
    if model := recipe.embedder:
        embed = recipe.settings.embed
        found["vectors"] = fingerprint(
            EMBED_RULES, embed.backend, embed.precision, model.digest, model.document_prompt
        )
    return found


def summary(recipe: Recipe, used: Iterable[str]) -> dict[str, str]:
    """What a version records, so that a later run can say which stage changed."""
    parsers = {f"parser/{format}": parser(recipe, format) for format in sorted(used)}
    return stages(recipe) | {"chunker": chunker(recipe)} | parsers
