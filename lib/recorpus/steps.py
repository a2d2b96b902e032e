"""The steps of a run, and what each hands to the next. `run.py` has their order."""

import dataclasses

import pyarrow as pa
import pyarrow.compute as pc

from recorpus.corpus.engine import Engine
from recorpus.errors import DamagedStore
from recorpus.plan import changes, files, guards, manifest
from recorpus.plan.columns import aligned, present, same
from recorpus.recipe import fingerprints
from recorpus.recipe.resolve import Recipe
from recorpus.report import Report
from recorpus.store import digest, listing_cache
from recorpus.store.lookup import Lookup
from recorpus.store.schemas import DOCUMENTS, MANIFEST
from recorpus.store.store import Store
from recorpus.store.table import Table
from recorpus.store.writer import Writer
from recorpus.workers import ingest
from recorpus.workers.executor import Executor
from recorpus.workers.pipeline import Pipeline


class Steps:
    def __init__(self, store: Store, recipe: Recipe, report: Report, *, force: bool) -> None:
        self.store, self.recipe, self.report, self.force = store, recipe, report, force
        self.progress = report.progress
        latest = store.latest
        self.previous = store.snapshot().manifest if latest else MANIFEST.schema.empty_table()
        self.old_fingerprints = latest.fingerprints if latest else {}
        if latest:
            report.version, report.digest = latest.number, latest.digest

    def plan(self, listing: pa.Table) -> None:
        found = files.identify(listing, self.previous, self.recipe.settings.formats.max_file_mb)
        used = files.formats_in(found)
        self.readings = {format: fingerprints.reading(self.recipe, format) for format in used}
        self.fingerprints = fingerprints.summary(self.recipe, used)
        self.cache = listing_cache.load(self.store)
        self.files = files.diff(found, self.cache, self.previous, self.readings, force=self.force)
        for notice in changes.announce(self.files, self.old_fingerprints, self.fingerprints):
            self.progress.notice(notice)

    def hash(self) -> None:
        """What a dry run does in place of reading."""
        location = self.store.location
        stored = Table(location, DOCUMENTS).files() if self.store.latest else []
        documents = Lookup(location, DOCUMENTS, stored)
        self._compare(
            *ingest.hash_open_files(
                documents, self.recipe, self.files, self.readings, self.progress
            )
        )

    def read(self, writer: Writer, executor: Executor, engine: Engine) -> None:
        """Read the open files. New text streams on to the models meanwhile."""
        self.pipeline = Pipeline(writer, executor, self.recipe, self.progress, force=self.force)
        self.pipeline.on_new_content = engine.warm
        self._compare(
            *ingest.read_open_files(
                writer, self.pipeline, self.recipe, self.files, self.readings, force=self.force
            )
        )
        listing_cache.save(writer, self.cache, self.files)
        self.progress.work.bytes_written = writer.bytes_written

    def guard(self, allow_mass_delete: bool, strict: bool) -> None:
        if not allow_mass_delete and self.changed:
            max_loss = self.recipe.settings.guards.max_loss
            guards.refuse_mass_loss(self.previous, self.manifest, self.report.changes, max_loss)
        if strict:
            guards.refuse_errors(self.report.changes)

    @property
    def restaged(self) -> bool:
        return changes.stage_reason(self.old_fingerprints, self.fingerprints) is not None

    @property
    def changed(self) -> bool:
        return self.force or self.restaged or not self.manifest.equals(self.previous)

    def infer(self, writer: Writer, engine: Engine) -> None:
        """Fill in what stored documents lack: after a killed run, or for a new model."""
        engine.warm()
        keys = self.manifest["document_key"]
        if not self.restaged:
            keys = keys.filter(~same(keys, aligned(self.previous, self.manifest)["document_key"]))
        if len(keys := pc.unique(keys.drop_null())):
            self.pipeline.complete(writer.lookup(DOCUMENTS), keys)
            self.pipeline.drain()

    def corpus(self, writer: Writer, engine: Engine) -> dict[str, int]:
        writer.replace_rows(MANIFEST, self.manifest)
        totals = engine.compute(writer, fingerprints.stages(self.recipe))
        expected = pc.sum(self.manifest["chunk_count"]).as_py() or 0
        if totals["chunks"] != expected:
            raise DamagedStore("", f"has results for {totals['chunks']} chunks, not {expected}")
        return totals

    def publish(self, writer: Writer, totals: dict[str, int]) -> None:
        work = self.progress.work
        work.bytes_written = writer.bytes_written
        live = self.manifest["error"].null_count
        version = writer.publish(
            digest=digest.of(self.manifest, totals),
            recipe=self.recipe,
            fingerprints=self.fingerprints,
            pins=writer.pins(),
            totals={"documents": live, "chunks": totals["chunks"], "length": totals["length"]},
            audit={"command": "run", **self.report.counts, "work": dataclasses.asdict(work)},
        )
        self.report.outcome = "published"
        self.report.version, self.report.digest = version.number, version.digest

    def _compare(self, read: pa.Table, results: pa.Table) -> None:
        self.files = read
        self.manifest = manifest.assemble(read, self.previous, results)
        self.report.changes = changes.classify(
            *(read, self.previous, self.manifest, self.old_fingerprints, self.fingerprints),
            force=self.force,
        )
        self.report.unreadable = int(present(read["unreadable"]).sum())
