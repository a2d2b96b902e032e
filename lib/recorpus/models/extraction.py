"""What extractors find, and what they are asked to look for."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Mention:
    """`text[start:end]` names an entity."""

    start: int
    end: int
    type: str
    score: float


@dataclass(frozen=True)
class Relation:
    """`head` and `tail` are indices into the mentions."""

    head: int
    tail: int
    type: str
    score: float


@dataclass(frozen=True)
class Extraction:
    """Mentions are in the order of the text, and never overlap."""

    mentions: tuple[Mention, ...] = ()
    relations: tuple[Relation, ...] = ()


@dataclass(frozen=True)
class Schema:
    """Types of entities and relations, each with a description for the model."""

    entities: Mapping[str, str]
    relations: Mapping[str, str]

    def __post_init__(self) -> None:
        # Models notice the order of their prompt, and a recipe's fingerprint does not.
        object.__setattr__(self, "entities", dict(sorted(self.entities.items())))
        object.__setattr__(self, "relations", dict(sorted(self.relations.items())))


DEFAULT_SCHEMA = Schema(
    entities={
        "person": "a named person",
        "organisation": "a company, institution or team",
        "location": "a country, city or other place",
        "work": "a book, film, song or law",
        "event": "a named event",
        "date": "a date or year",
        "product": "a named product or service",
    },
    relations={
        "works_for": "a person works for an organisation",
        "located_in": "something is in a location",
        "part_of": "something is part of a larger whole",
        "founded_by": "an organisation was founded by a person",
        "created_by": "a work or product was made by someone",
        "took_part_in": "someone took part in an event",
    },
)
