"""What the retrievers share."""

import dataclasses
from typing import Any

from recorpus.api.corpus import Corpus, Place
from recorpus.api.results import Hit
from recorpus.api.version import Version

Searchable = Corpus | Version


def searchable(corpus: Searchable | Place) -> Searchable:
    return corpus if isinstance(corpus, Searchable) else Corpus(corpus)


def metadata(hit: Hit) -> dict[str, Any]:
    """A document's own keys stay under `metadata`, where none can pass for the citation."""
    return {key: value for key, value in dataclasses.asdict(hit).items() if key != "text"}
