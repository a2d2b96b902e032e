"""A store, for Python programs."""

import os
import threading
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from recorpus.api.arguments import Where, overrides
from recorpus.api.failures import own_errors
from recorpus.api.following import Follower, Head
from recorpus.api.results import Hit, RunReport, VersionInfo
from recorpus.api.running import Observer, Running
from recorpus.api.streams import stream
from recorpus.api.version import Version
from recorpus.deliver.feed import FEED
from recorpus.errors import RecorpusError, StoreBusy
from recorpus.history.diff import changed_chunks, lost_to_purge
from recorpus.machines import Machines
from recorpus.options import Options
from recorpus.recipe.compose import normal_uri
from recorpus.report import Report
from recorpus.run import run
from recorpus.search.searcher import Mode
from recorpus.store.store import Store

Place = str | os.PathLike[str]


class Corpus:
    """A store in a folder or under an `s3://` prefix, which need not exist yet.

    Threads may share one. The default place is `RECORPUS_STORE`, or else `.recorpus`.
    With `keep_warm`, models and the engine stay loaded between runs, until `close`.
    Every read first looks for a new version or a retraction, unless the last look was less than
    `max_age` seconds ago.
    """

    def __init__(
        self, store: Place | None = None, *, keep_warm: bool = False, max_age: float = 0
    ) -> None:
        if store is None:
            store = os.environ.get("RECORPUS_STORE") or ".recorpus"
        self.uri = normal_uri(os.fspath(store))
        self.last_report: RunReport | None = None
        """Of the last run, even one that raised."""
        self._head = Head(self.uri, max_age)
        self.latest = Version(Follower(self._head, None))
        """Whichever version is the latest when one of its methods is called."""
        self._keep_warm, self._machines = keep_warm, Machines(keep_warm=keep_warm)
        self._running = threading.Lock()
        weakref.finalize(self, self._machines.stop)

    def __repr__(self) -> str:
        return f"Corpus({self.uri!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Wait for a run under way, stop warm processes and free the search index."""
        with self._running:
            self._machines.stop()
        self.latest.close()

    def run(
        self,
        source: Place | None = None,
        *,
        config: Place | None = None,
        settings: Mapping[str, Any] | None = None,
        dry_run: bool = False,
        force_reingest: bool = False,
        allow_mass_delete: bool = False,
        relocate: bool = False,
        release: bool = False,
        strict: bool = False,
        progress: Observer | None = None,
        cancel: threading.Event | None = None,
    ) -> RunReport:
        """Bring the store up to date with its sources, as `recorpus run` does.

        `config` is a TOML file that replaces the remembered recipe, and `settings` changes single
        keys of either. `progress` is called with each event, on the calling thread. Setting
        `cancel` makes the run raise `RunCancelled`, unless it has begun to publish.
        """
        options = Options(
            source=None if source is None else os.fspath(source),
            config=None if config is None else Path(config).expanduser(),
            overrides=overrides(settings or {}),
            dry_run=dry_run,
            force=force_reingest,
            allow_mass_delete=allow_mass_delete,
            relocate=relocate,
            release=release,
            strict=strict,
        )
        report = Report()
        try:
            Running(report, progress, cancel).perform(lambda: self._run(options, report))
        finally:
            self._head.forget()
            self.last_report = done = RunReport.of(report)
        return done

    def versions(self) -> list[VersionInfo]:
        """Those that the store keeps, oldest first, as they were published."""
        with own_errors():
            return [VersionInfo.of(version) for version in self._head.store().versions()]

    def open(self, version: int | None = None) -> Version:
        """One version, by default the one that is the latest now."""
        with own_errors():
            number = self._head.store().snapshot(version).version.number
        return Version(Follower(self._head, number))

    def search(
        self,
        query: str,
        *,
        mode: Mode = "hybrid",
        k: int = 10,
        where: Where = (),
        rerank: bool | str = False,
    ) -> list[Hit]:
        """Short for `latest.search`."""
        return self.latest.search(query, mode=mode, k=k, where=where, rerank=rerank)

    def changes(self, old: int | None, new: int | None = None) -> pa.RecordBatchReader:
        """What turns the chunks of version `old`, or none, into those of `new` or the latest.

        The schema's metadata has the number of the new version, under `version`.
        """
        with own_errors():
            store = self._head.store()
            new = store.snapshot(new).version.number
            if old and lost_to_purge(store, old):
                raise RecorpusError(
                    f"A purge has erased documents from version {old}, so their chunks cannot be "
                    "named for deleting. Empty the target, and fill it from changes(None)."
                )
            parts = (pa.table(batch) for batch in changed_chunks(store, old, new))
            schema = FEED.with_metadata({"version": str(new)})
            return stream(self._head, store.retractions, schema, parts)

    def _run(self, options: Options, report: Report) -> None:
        if not self._running.acquire(blocking=False):
            raise StoreBusy("Another run of this program holds the store.")
        try:
            run(Store(self.uri), options, report, self._machines)
            if report.outcome == "published":
                self._machines.count_version()
        finally:
            try:
                if not self._keep_warm:
                    self._machines.stop()
            finally:
                self._running.release()
