"""The store's note of how each sink's last delivery ended. Losing it costs a look at each sink."""

import json
import os
from pathlib import Path
from typing import Any

from recorpus.deliver.sinks.target import Target
from recorpus.hashing import fingerprint
from recorpus.recipe.sinks import Sink
from recorpus.store.store import Store

NOTES = "sinks.json"
Notes = dict[str, dict[str, Any]]


def notes(store: Store) -> Notes:
    try:
        return dict(json.loads(store.location.read(NOTES) or b"{}"))
    except ValueError:
        return {}


def place(sink: Sink) -> str:
    return fingerprint(sink.kind, sink.url, sink.table)


def identity(sink: Sink) -> str:
    return fingerprint(sink.model_dump(exclude={"timeout_seconds"}), Target.fingerprint)


def stamp(sink: Sink) -> str | None:
    """Changes whenever a file in the sink's folder does. Costs less than importing its client."""
    if not sink.folder:
        return None
    try:
        files = [Path(top, name) for top, _, names in os.walk(sink.folder) for name in names]
        found = [(str(file), file.stat()) for file in sorted(files)]
    except OSError:
        return None
    return fingerprint([(name, stat.st_size, stat.st_ctime_ns) for name, stat in found])


def standing(store: Store) -> list[dict[str, Any]]:
    """Each sink of the recipe, as its last delivery left it. No sink is asked."""
    if not (store.latest and (sinks := store.latest.recipe.settings.sinks)):
        return []
    noted, found = notes(store), []
    for name, sink in sinks.items():
        note = noted[name] if noted.get(name, {}).get("identity") == identity(sink) else {}
        error = note.get("error")
        if not error and note.get("version") != store.latest.number:
            error = "its delivery has not finished"
        found.append(
            {"name": name, "kind": sink.kind, "table": sink.table, "version": note.get("version")}
            | {"behind": bool(error), "error": error}
        )
    return found
