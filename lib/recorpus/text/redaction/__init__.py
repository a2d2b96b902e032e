"""Redaction of a parsed document. What does the work is imported at first use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from recorpus.formats.document import Document

RULES = 2
LIBRARIES = ("phonenumberslite", "regex")

PATTERN_TYPES = ("email", "phone", "card", "iban", "ssn")
MASK = "[REDACTED]"
_HASH_BYTES = 6


@dataclass(frozen=True)
class Redactor:
    """Replaces the values of these types. A type outside PATTERN_TYPES is found by a model."""

    types: frozenset[str]
    action: Literal["mask", "tag", "hash"] = "mask"
    key: bytes | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.action == "hash" and not self.key:
            raise ValueError("the hash action needs a key")

    @property
    def needs_model(self) -> bool:
        return not self.types.issubset(PATTERN_TYPES)

    def passages(self, document: Document) -> list[str]:
        """The distinct texts that the model must read before `redact` can run."""
        if not self.needs_model:
            return []
        from recorpus.text.redaction.fields import fields
        from recorpus.text.redaction.passages import passages

        texts = (passage for one in fields(document) for _, passage in passages(one.text))
        return list(dict.fromkeys(texts))

    def redact(
        self, document: Document, found: Mapping[str, Sequence[tuple[int, int, str]]]
    ) -> Document:
        """`found` has the model's (start, end, type) for each of the document's passages."""
        if not self.types:
            return document
        from recorpus.text.redaction.fields import fields, rewritten
        from recorpus.text.redaction.search import search

        values = search(fields(document), self.types, found if self.needs_model else None)
        return rewritten(document, values, self._marker)

    def _marker(self, type: str, value: str) -> str:
        if self.action == "mask":
            return MASK
        if self.action == "tag":
            return f"[{type.upper()}]"
        from blake3 import blake3

        # blake3 takes a key of exactly 32 bytes.
        key = blake3(self.key or b"", derive_key_context="recorpus redaction").digest()
        digest = blake3(f"{type}:{value}".encode(), key=key).hexdigest(_HASH_BYTES)
        return f"[{type.upper()}:{digest}]"
