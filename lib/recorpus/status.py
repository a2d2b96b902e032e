"""What a store has published, and what is wrong with its files."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recorpus.deliver.sinks.standing import standing
from recorpus.store import listing_cache
from recorpus.store.store import Store


def status(store: Store) -> dict[str, Any]:
    snapshot = store.snapshot()
    version, manifest = snapshot.version, snapshot.manifest
    settings = version.recipe.settings
    warned = manifest.filter(pc.greater(pc.list_value_length(manifest["warnings"]), 0))
    retracted = store.retractions.filter(pc.is_null(store.retractions["content_hash"]))
    return {
        "store": store.location.uri,
        "version": version.number,
        "digest": version.digest,
        "published_at": version.published_at.isoformat(timespec="seconds"),
        "sources": {name: source.uri for name, source in settings.sources.items()},
        "embed_model": settings.embed.model,
        "extract_model": settings.extract.model,
        "documents": version.totals["documents"],
        "chunks": version.totals["chunks"],
        "entities": version.totals["entities"],
        "edges": version.totals["edges"],
        "held": version.held,
        "sinks": standing(store),
        "retracted": retracted.select(["source", "path", "purged"]).to_pylist(),
        "errors": _having(manifest, "error"),
        "unreadable": _having(listing_cache.load(store), "unreadable"),
        "warnings": warned.select(["source", "path", "warnings"]).to_pylist(),
    }


def _having(table: pa.Table, column: str) -> list[dict[str, str]]:
    rows = table.filter(pc.is_valid(table[column])).select(["source", "path", column])
    return list(rows.rename_columns({column: "error"}).to_pylist())
