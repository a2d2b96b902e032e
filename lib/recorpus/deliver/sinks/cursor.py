"""What a sink's table says of itself."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Self

from recorpus.deliver.sinks.target import NotOurs, Target
from recorpus.errors import RecorpusError
from recorpus.hashing import fingerprint
from recorpus.store.schemas import VECTORS
from recorpus.store.store import Snapshot


@dataclass(frozen=True)
class Cursor:
    owner: str
    layout: str
    """Stands for the embedder and the sink's code. Vectors of two layouts never share a table."""
    dimensions: int
    versions: dict[str, str]
    """The digest, by number, of each version that some row may be from.

    There are several while a delivery is under way or after one was cut short, and none when
    nothing is known of the rows.
    """

    @classmethod
    def wanted(cls, target: Target, snapshot: Snapshot, dimensions: int = 0) -> Self:
        version, settings = snapshot.version, target.settings
        return cls(
            settings.owner or snapshot.store.location.uri,
            fingerprint(
                target.fingerprint, settings.options, version.fingerprints.get(VECTORS.name)
            ),
            dimensions,
            {str(version.number): version.digest},
        )

    @classmethod
    def found(cls, target: Target, store_uri: str) -> Self | None:
        if (text := target.cursor()) is None:
            return None
        try:
            cursor = cls(**json.loads(text))
        except (TypeError, ValueError):
            raise NotOurs(target.settings.table) from None
        if cursor.owner != (target.settings.owner or store_uri):
            raise RecorpusError(
                f"{target.settings.table} belongs to the store {cursor.owner}, and was not "
                "touched. Choose another `table` for this sink or, if this store has moved from "
                "there, give that address as the sink's `owner`."
            )
        return cursor

    def text(self, versions: dict[str, str] | None = None) -> str:
        changed = self if versions is None else dataclasses.replace(self, versions=versions)
        return json.dumps(dataclasses.asdict(changed))
