"""Recomputes documents from their sources with no stored result, and compares."""

import random
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import reduce
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recorpus.errors import DamagedStore
from recorpus.machines import Machines
from recorpus.options import Options
from recorpus.plan import columns
from recorpus.progress import Progress
from recorpus.proof import integrity, sinks
from recorpus.proof.compare import Comparison, Difference
from recorpus.report import Report
from recorpus.run import run
from recorpus.store.store import Snapshot, Store
from recorpus.view import chunks, documents

_REMEDIES = {
    "damaged": "Run `recorpus verify --repair`. It computes again only what is lost.",
    "outdated": "recorpus, a library or a model has changed since. Run `recorpus run` to catch up.",
    "result": "The same bytes now give another result. Run `recorpus doctor`, and then "
    "`recorpus run --force-reingest`.",
    "source": "The store is sound, but the source has changed. Run `recorpus run`.",
    "sink": "The store is sound. Once the sink answers, `recorpus verify --repair` mends it.",
}
_FIELDS = {"vectors": "embedding", "texts": "text"}


def verify(
    store: Store,
    sample: int | None,
    machines: Machines,
    progress: Progress,
    scratch: str | None = None,
) -> dict[str, Any]:
    """Check every stored byte, then rebuild `sample` documents, or all of them."""
    snapshot = store.snapshot()
    result: dict[str, Any] = {
        "version": snapshot.version.number,
        "documents_compared": 0,
        "other_hardware": None,
        "lowest_cosine": None,
        "sinks": list(snapshot.version.recipe.settings.sinks),
    }
    if damages := integrity.damaged(snapshot):
        damages.sort(key=lambda damage: not damage.keys)  # Those that name a document come first.
        return _concluded(result, [_blame(snapshot, damage) for damage in damages])

    in_sinks = list(sinks.differences(snapshot))
    entries, only = snapshot.manifest, None
    if sample is not None:
        entries = entries.take(
            pa.array(
                sorted(random.sample(range(len(entries)), min(sample, len(entries)))), pa.int64()
            )
        )
        only = frozenset(columns.names(entries).to_pylist())
    with _rebuilt(snapshot, only, machines, progress, scratch) as rebuilt:
        old, new = snapshot.version.fingerprints, rebuilt.version.fingerprints
        if moved := sorted(stage for stage in new if old.get(stage, new[stage]) != new[stage]):
            outdated = [Difference("outdated", None, stage) for stage in moved]
            return _concluded(result, outdated + in_sinks)
        comparison = Comparison(snapshot, rebuilt, whole=sample is None)
        differences = comparison.differences(entries)
    result |= {
        "documents_compared": len(entries),
        "other_hardware": comparison.other_hardware,
        "lowest_cosine": comparison.lowest_cosine,
    }
    return _concluded(result, differences + in_sinks)


def _concluded(result: dict[str, Any], differences: list[Difference]) -> dict[str, Any]:
    return result | {
        "ok": not differences,
        "differences": list(map(asdict, differences)),
        "remedy": _REMEDIES[differences[0].kind] if differences else None,
    }


@contextmanager
def _rebuilt(
    snapshot: Snapshot,
    only: frozenset[str] | None,
    machines: Machines,
    progress: Progress,
    scratch: str | None,
) -> Iterator[Snapshot]:
    """A cluster cannot reach a temporary folder, so it is used only with a `scratch` place."""
    recipe = snapshot.version.recipe.with_sinks({})
    with tempfile.TemporaryDirectory(prefix="recorpus-") as folder:
        config = Path(folder, "recipe.toml")
        config.write_text((recipe if scratch else recipe.on_this_machine()).to_toml(), "utf-8")
        store = Store(f"{(scratch or folder).rstrip('/')}/verify-{uuid.uuid4().hex}")
        try:
            options = Options(
                config=config,
                allow_mass_delete=True,
                only=only,
                retractions=snapshot.store.retractions,
            )
            run(store, options, Report(progress), machines)
            yield store.snapshot()
        finally:
            store.location.delete([name for name, _ in store.location.walk()])


def _blame(snapshot: Snapshot, damage: integrity.Damage) -> Difference:
    """With the first document that uses a damaged row, where that can still be told."""
    document, keys = None, pa.array(damage.keys, pa.string())
    with suppress(DamagedStore):
        for window in documents.windows(snapshot) if damage.keys else ():
            thin = chunks.thin(window)
            used = (
                thin["text_hash"],
                chunks.headers(snapshot, window, thin)["input_hash"],
                window["document_key"].take(thin["document"]),
            )
            if len(hit := thin.filter(reduce(pc.or_, (pc.is_in(column, keys) for column in used)))):
                document = columns.names(window)[hit["document"][0].as_py()].as_py()
                break
    field = _FIELDS.get(damage.spec.name, damage.spec.name)
    return Difference("damaged", document, field, f"{damage.file.name} {damage.problem}")
