"""From a manifest to a published version: missing results, the corpus job, and the one commit."""

import dataclasses
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recorpus.errors import DamagedStore
from recorpus.machines import Machines
from recorpus.progress import Progress
from recorpus.recipe.resolve import Recipe
from recorpus.store import digest, rewrite
from recorpus.store.derived import HEADERS
from recorpus.store.schemas import MANIFEST, RESULTS, RETRACTIONS
from recorpus.store.versions import Version
from recorpus.store.writer import Writer
from recorpus.workers.completion import Completion
from recorpus.workers.pipeline import Pipeline

_SHOWN_TOTALS = ("chunks", "length", "entities", "edges", "hyperedges")


@dataclass(frozen=True)
class Draft:
    """A version that is not published yet."""

    manifest: pa.Table
    retractions: pa.Table
    recipe: Recipe
    fingerprints: dict[str, str]
    audit: dict[str, Any]
    unchecked: pa.ChunkedArray | None = None
    """The keys of documents whose results may be incomplete."""
    held: bool = False


def publish(
    writer: Writer,
    machines: Machines,
    draft: Draft,
    progress: Progress,
    pipeline: Pipeline | None = None,
) -> Version:
    """`pipeline` is the one that has read the draft's new documents, if any were read."""
    recipe, manifest = draft.recipe, draft.manifest
    engine = machines.engine(recipe.settings.corpus, writer.location.uri)
    engine.warm()
    writer.open_all()
    if not pipeline:
        executor = machines.executor(recipe.settings.workers)
        pipeline = Pipeline(writer, executor, recipe, draft.fingerprints, progress)
    with progress.step("ingest"):
        if draft.unchecked and len(keys := pc.unique(draft.unchecked.drop_null())):
            Completion(pipeline).documents(keys)
        if not recipe.header_tokens:
            machines.rest_workers()
    with progress.step("corpus"):
        for spec in RESULTS:
            rewrite.compact(writer, spec, draft.fingerprints.get(spec.name))
        writer.replace_rows(MANIFEST, manifest)
        engine.derive(writer, recipe, draft.fingerprints)
    if recipe.header_tokens:
        with progress.step("ingest"):
            Completion(pipeline).headers(writer.head(HEADERS).read())
    with progress.step("corpus"):
        totals = engine.totals(writer, recipe, draft.fingerprints)
        if totals["chunks"] != (expected := pc.sum(manifest["chunk_count"]).as_py() or 0):
            raise DamagedStore("", f"has results for {totals['chunks']} chunks, not {expected}")
    with progress.step("publish"):
        writer.replace_rows(RETRACTIONS, draft.retractions)
        progress.work.bytes_written = writer.bytes_written
        latest = writer.store.latest
        version = Version(
            number=latest.number + 1 if latest else 1,
            published_at=datetime.now(UTC),
            digest=digest.of(manifest, totals),
            recipe=recipe,
            fingerprints=draft.fingerprints,
            pins=writer.pins(),
            totals={
                "documents": manifest["error"].null_count,
                "retractions": len(draft.retractions),
            }
            | {name: totals[name] for name in _SHOWN_TOTALS},
            audit=draft.audit
            | {
                "work": dataclasses.asdict(progress.work),
                "seconds": progress.seconds | {"total": progress.elapsed()},
            },
            held=draft.held,
        )
        writer.publish(version)
    return version
