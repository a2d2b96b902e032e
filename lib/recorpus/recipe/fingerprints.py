"""Each stage's fingerprint covers what decides its output, and nothing else."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from recorpus import formats
from recorpus.corpus.request import RULES as CORPUS_RULES
from recorpus.errors import UsageError
from recorpus.hashing import fingerprint, text_hash
from recorpus.models.embedder import EMBED_RULES
from recorpus.models.extractor import EXTRACT_RULES
from recorpus.models.tokens import COUNT_RULES
from recorpus.recipe.resolve import Recipe
from recorpus.text import mentions, rules
from recorpus.text.redaction import Redactor

REDACT_KEY = "RECORPUS_REDACT_KEY"
_SHORTEST_KEY = 16


@dataclass(frozen=True)
class Reading:
    """The two fingerprints under which a file of some format may have a stored result."""

    good: str
    bad: str
    """The parser's alone, since nothing else decides whether a file's bytes are bad."""

    def key(self, content_hash: str) -> str:
        return document_key(content_hash, self.good)

    def bad_key(self, content_hash: str) -> str:
        return document_key(content_hash, self.bad)


def document_key(content_hash: str, read_fingerprint: str) -> str:
    return text_hash(content_hash + read_fingerprint)


def reading(recipe: Recipe, format: str) -> Reading:
    bad = _parser(recipe, format)
    return Reading(fingerprint(bad, _redaction(recipe), _chunker(recipe)), bad)


def stages(recipe: Recipe) -> dict[str, str]:
    """The fingerprint of each stage that works on texts, by the name of its table."""
    found = {"terms": fingerprint(rules.terms())}
    if model := recipe.embedder:
        found["vectors"] = fingerprint(
            *(EMBED_RULES, recipe.backend("embed"), recipe.precision("embed")),
            *(model.digest, model.document_prompt, recipe.header_tokens),
        )
    if "extract" in recipe.models:
        found["mentions"] = fingerprint(_finder(recipe, "extract"), mentions.RULES)
    if recipe.induces:
        found["schemas"] = _finder(recipe, "extract")
    if "redact" in recipe.models:
        found["redactions"] = _finder(recipe, "redact")
    return found


def summary(recipe: Recipe, used: Iterable[str]) -> dict[str, str]:
    """What a version records, so that a later run can say which stage changed."""
    aliases = recipe.settings.graph.aliases if "extract" in recipe.models else {}
    return stages(recipe) | {
        "redaction": _redaction(recipe),
        "chunker": _chunker(recipe),
        "corpus": fingerprint(CORPUS_RULES, aliases),
        **{f"parser/{format}": _parser(recipe, format) for format in sorted(used)},
    }


def redactor(recipe: Recipe) -> Redactor | None:
    redact, key = recipe.settings.redact, None
    if not redact.types:
        return None
    if (
        redact.action == "hash"
        and len(key := os.fsencode(os.getenv(REDACT_KEY, ""))) < _SHORTEST_KEY
    ):
        raise UsageError(
            f"redact.action=hash needs a secret of at least {_SHORTEST_KEY} characters in "
            f"{REDACT_KEY}, on the driver and on every worker."
        )
    return Redactor(frozenset(redact.types), redact.action, key)


def _parser(recipe: Recipe, format: str) -> str:
    limits = recipe.settings.formats
    return fingerprint(
        formats.parser_fingerprint(format, limits.ocr), limits.cpu_seconds, limits.memory_mb
    )


def _redaction(recipe: Recipe) -> str:
    """Empty when nothing is redacted."""
    if not (active := redactor(recipe)):
        return ""
    return fingerprint(
        *(rules.redacting(), sorted(active.types), active.action),
        active.key and active.key.hex(),
        "redact" in recipe.models and _finder(recipe, "redact"),
    )


def _chunker(recipe: Recipe) -> str:
    model = recipe.embedder
    counting = model and (model.tokenizer_digest, model.document_prompt)
    return fingerprint(
        rules.chunking(), recipe.settings.chunk.model_dump(), COUNT_RULES, counting, recipe.induces
    )


def _finder(recipe: Recipe, group: str) -> str:
    backend, threshold = recipe.backend(group), getattr(recipe.settings, group).threshold
    return fingerprint(
        *(EXTRACT_RULES, backend, recipe.precision(group), threshold),
        recipe.models[group].digest,
        backend in ("gliner2", "vllm") and asdict(recipe.schema(group)),
    )
