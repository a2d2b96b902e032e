"""One document: what is stored of it, how it came to be so, and what the next run would do."""

import json
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recorpus.errors import UsageError
from recorpus.machines import Machines
from recorpus.options import Options
from recorpus.plan import columns
from recorpus.recipe.sinks import REMOVED
from recorpus.report import Report
from recorpus.run import run
from recorpus.store.schemas import TEXTS
from recorpus.store.store import Snapshot, Store
from recorpus.upkeep import lineage, names
from recorpus.view import chunks, documents

_CHUNK = ["ordinal", "chunk_id", "text_hash", "section", "start", "end", "tokens", "flags", "text"]


def explain(store: Store, path: str) -> dict[str, Any]:
    snapshot, report = store.snapshot(), Report()
    # Sinks decide nothing about a document, and their clients may not be installed here.
    no_sinks = [f"sinks.{name}={REMOVED}" for name in snapshot.version.recipe.settings.sinks]
    options = Options(overrides=no_sinks, dry_run=True, allow_mass_delete=True)
    with Machines() as machines:
        run(store, options, report, machines)
    known = {*columns.names(report.changes).to_pylist(), *lineage.known_names(store)}
    sources = snapshot.version.recipe.settings.sources
    name, *others = names.resolve(
        [path], known, sources, "in the store or its sources, or a rule excludes it"
    )
    if others:
        raise UsageError(f"{path} is a folder. Name one document, such as {name.partition('/')[2]}")

    entries = snapshot.manifest.filter(columns.named(snapshot.manifest, [name]))
    entry: dict[str, Any] = next(iter(entries.to_pylist()), {})
    coming = report.changes.filter(columns.named(report.changes, [name])).to_pylist()
    fingerprints = {
        stage: value
        for stage, value in snapshot.version.fingerprints.items()
        if value and (not stage.startswith("parser/") or stage == f"parser/{entry.get('format')}")
    }
    return {
        "source": name.partition("/")[0],
        "path": name.partition("/")[2],
        "version": snapshot.version.number,
        "published": bool(entry) and not entry["error"],
        **{key: entry.get(key) for key in ("format", "content_hash", "error", "warnings")},
        "fingerprints": fingerprints if entry else {},
        **_content(snapshot, entries.filter(pc.is_null(entries["error"]))),
        "history": [event for each in lineage.trace(store, [name])[name] for event in each.events],
        "next_run": {key: coming[0][key] for key in ("status", "reason", "error")}
        if coming
        else None,
    }


def _content(snapshot: Snapshot, entries: pa.Table) -> dict[str, Any]:
    if not len(entries):
        return {"title": None, "metadata": None, "chunks": []}
    found = documents.documents(snapshot, entries)
    cited = chunks.cited(found, chunks.thin(found))
    text = snapshot.fetch(TEXTS, cited["text_hash"], ["text"])[0]
    return {
        "title": found["title"][0].as_py(),
        "metadata": json.loads(found["metadata"][0].as_py()),
        "chunks": columns.put(cited, text=text).select(_CHUNK).to_pylist(),
    }
