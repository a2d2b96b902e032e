"""The steps of a run, and what each hands to the next. `run.py` has their order."""

import pyarrow as pa
import pyarrow.compute as pc

from recorpus.errors import DamagedStore
from recorpus.machines import Machines
from recorpus.options import Options
from recorpus.plan import changes, columns, files, guards, manifest
from recorpus.plan.columns import aligned, mask, present, same
from recorpus.plan.retractions import uncovered
from recorpus.publish import Draft
from recorpus.recipe import fingerprints
from recorpus.recipe.resolve import Recipe
from recorpus.report import Report
from recorpus.sources.listing import SIDECAR_SUFFIX
from recorpus.store import listing_cache
from recorpus.store.lookup import Lookup
from recorpus.store.schemas import DOCUMENTS, MANIFEST
from recorpus.store.store import Store
from recorpus.store.table import Table
from recorpus.store.writer import Writer
from recorpus.workers.ingest import Hashing, Ingest, Storing
from recorpus.workers.pipeline import Pipeline


class Steps:
    def __init__(
        self, store: Store, recipe: Recipe, options: Options, report: Report, listing: pa.Table
    ) -> None:
        """Plan the run."""
        self._store, self._recipe, self._options, self._report = store, recipe, options, report
        self._previous = self._previous_manifest()
        self._old = store.latest.fingerprints if store.latest else {}
        if store.latest:
            report.version, report.digest = store.latest.number, store.latest.digest
        listed = store.retractions if options.retractions is None else options.retractions
        self._retractions = listed.filter(~columns.named(listed, options.restore))
        if options.only is not None:
            sidecars = mask(pc.ends_with(listing["path"], SIDECAR_SUFFIX, ignore_case=True))
            listing = listing.filter(columns.named(listing, options.only) | sidecars)

        found = files.identify(listing, self._previous, recipe.settings.formats.max_file_mb)
        used = files.formats_in(found)
        self._readings = {format: fingerprints.reading(recipe, format) for format in used}
        self._new = fingerprints.summary(recipe, used)
        self._cache = listing_cache.load(store)
        self._files = files.diff(
            *(found, self._cache, self._previous, self._readings, self._retractions),
            force=options.force,
            reopen=options.repair,
        )
        for notice in changes.announce(self._files, self._old, self._new):
            report.progress.notice(notice)

    def hash(self) -> None:
        """What a dry run does in place of reading."""
        location = self._store.location
        stored = Lookup(
            location, DOCUMENTS, Table(location, DOCUMENTS).files() if self._old else []
        )
        self._ingest(
            Hashing(
                self._files,
                self._readings,
                self._retractions,
                stored,
                self._recipe,
                self._report.progress,
            )
        )

    def read(self, writer: Writer, machines: Machines) -> Pipeline:
        """Read the open files. New text streams on to the models meanwhile."""
        settings, progress = self._recipe.settings, self._report.progress
        executor, force = machines.executor(settings.workers), self._options.force
        pipeline = Pipeline(writer, executor, self._recipe, self._new, progress, force=force)
        if files.likely_changed(self._files):
            machines.engine(settings.corpus, writer.location.uri).warm()
            writer.open_all()
        self._ingest(Storing(self._files, self._readings, self._retractions, pipeline))
        listing_cache.save(writer, self._cache, self._files)
        progress.work.bytes_written = writer.bytes_written
        return pipeline

    def guard(self) -> None:
        found = self._report.changes
        if self.changed and not self._options.allow_mass_delete:
            before = uncovered(self._previous, self._retractions)
            guards.refuse_mass_loss(
                before, self._manifest, found, self._recipe.settings.guards.max_loss
            )
        if self._options.strict:
            guards.refuse_errors(found)

    @property
    def changed(self) -> bool:
        latest = self._store.latest
        return (
            self._recheck_all
            or bool(latest and latest.held)
            or self._old["corpus"] != self._new["corpus"]
            or not self._manifest.equals(self._previous)
            or not self._retractions.equals(self._store.retractions)
        )

    def draft(self) -> Draft:
        keys = self._manifest["document_key"]
        if not self._recheck_all:
            before = aligned(self._previous, self._manifest, "document_key")
            keys = keys.filter(~same(keys, before["document_key"]))
        command = (
            "restore" if self._options.restore else "repair" if self._options.repair else "run"
        )
        audit = {"command": command, "forced": self._options.force, **self._report.counts}
        return Draft(self._manifest, self._retractions, self._recipe, self._new, audit, keys)

    @property
    def _recheck_all(self) -> bool:
        restaged = changes.stage_reason(self._old, self._new) is not None
        return restaged or self._options.force or self._options.repair

    def _previous_manifest(self) -> pa.Table:
        try:
            if self._store.latest:
                return self._store.snapshot().manifest
        except DamagedStore:
            if not self._options.repair:
                raise
        return MANIFEST.schema.empty_table()

    def _ingest(self, ingest: Ingest) -> None:
        results = ingest.run()
        self._files, self._retractions = ingest.files, ingest.retracted
        # Content that was redacted in another way must not stand in for an unreadable file.
        fallback = self._previous
        if self._old.get("redaction") != self._new["redaction"]:
            fallback = fallback[:0]
        assembled = manifest.assemble(self._files, fallback, results)
        self._manifest = uncovered(assembled, self._retractions)
        self._report.unreadable = int(present(self._files["unreadable"]).sum())
        self._report.changes = changes.classify(
            self._files,
            self._previous,
            self._manifest,
            self._old,
            self._new,
            force=self._options.force,
        )
