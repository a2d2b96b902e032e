"""The report of a run, as `schemas/report.json` describes it."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recorpus.plan.changes import CHANGES, count
from recorpus.progress import Progress
from recorpus.store.versions import Version


@dataclass
class Report:
    """Filled in as a run goes, so that one that fails still says how far it came."""

    progress: Progress = field(default_factory=Progress)
    outcome: str = "failed"
    version: int | None = None
    digest: str | None = None
    changes: pa.Table = field(default_factory=CHANGES.empty_table)
    unreadable: int = 0
    error: str | None = None
    sinks: list[dict[str, Any]] = field(default_factory=list)

    @property
    def counts(self) -> dict[str, int]:
        return count(self.changes)

    @property
    def run_again(self) -> bool:
        return self.outcome in ("published", "unchanged") and bool(self.unreadable or self.behind)

    @property
    def behind(self) -> list[str]:
        """The sinks that do not hold the published version."""
        return [sink["name"] for sink in self.sinks if sink["behind"]]

    def published(self, version: Version) -> None:
        self.outcome, self.version, self.digest = "published", version.number, version.digest

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Note how the run in this block ends."""
        try:
            yield
        except BaseException as error:
            self.error = str(error)
            if isinstance(error, KeyboardInterrupt):
                self.outcome = "cancelled"
            elif self.outcome == "unchanged":
                self.outcome = "failed"
            raise
        finally:
            self.progress.emit("end", outcome=self.outcome, version=self.version, error=self.error)

    def items(self, *, verbose: bool = False) -> pa.Table:
        changes = self.changes
        return changes if verbose else changes.filter(pc.not_equal(changes["status"], "unchanged"))

    def to_json(self, *, verbose: bool = False, summary_only: bool = False) -> dict[str, Any]:
        return {
            "schema": "recorpus.report/1",
            "outcome": self.outcome,
            "version": self.version,
            "digest": self.digest,
            **self.counts,
            "work": dataclasses.asdict(self.progress.work),
            "seconds": self.progress.seconds | {"total": self.progress.elapsed()},
            "notices": self.progress.notices,
            "sinks": self.sinks,
            "error": self.error,
            "items": None if summary_only else self.items(verbose=verbose).to_pylist(),
        }
