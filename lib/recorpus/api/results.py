"""What the API returns."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal, Self

import pyarrow as pa

from recorpus.progress import Work
from recorpus.report import Report
from recorpus.store.versions import Version


@dataclass(frozen=True)
class RunReport:
    """What `recorpus run --json` prints."""

    outcome: Literal["published", "unchanged", "dry-run", "cancelled", "failed"]
    version: int | None
    digest: str | None
    scanned: int
    new: int
    updated: int
    renamed: int
    unchanged: int
    skipped: int
    errors: int
    deleted: int
    run_again: bool
    """Some files could not be read just now, or a sink is behind."""
    work: Work
    seconds: dict[str, float]
    notices: list[str]
    sinks: list[dict[str, Any]]
    error: str | None
    _report: Report = field(repr=False, compare=False)

    @classmethod
    def of(cls, report: Report) -> Self:
        values = report.to_json(summary_only=True)
        values |= {"run_again": report.run_again, "work": report.progress.work, "_report": report}
        return cls(**_fields_of(cls, values))

    def items(self, *, verbose: bool = False) -> pa.Table:
        """A row for each file that was not unchanged, or with `verbose` for every file."""
        return self._report.items(verbose=verbose)

    def to_json(self, *, verbose: bool = False, summary_only: bool = False) -> dict[str, Any]:
        found = self._report.to_json(verbose=verbose, summary_only=summary_only)
        return found | {"seconds": self.seconds}


@dataclass(frozen=True)
class VersionInfo:
    number: int
    digest: str
    published_at: datetime
    command: str
    """What published it: `run`, `rollback`, `retract` and so on."""
    documents: int
    chunks: int
    recipe: str = field(repr=False)
    """As TOML, with every default written out."""

    @classmethod
    def of(cls, version: Version) -> Self:
        return cls(
            *(version.number, version.digest, version.published_at, version.audit["command"]),
            *(version.totals["documents"], version.totals["chunks"], version.recipe.to_toml()),
        )


@dataclass(frozen=True)
class Hit:
    """A chunk that a search found, with the fields of `recorpus search --json`."""

    score: float
    citation: str
    text: str
    highlights: list[list[int]]
    """The start and end in `text` of each word that matches."""
    chunk_id: str
    source: str
    path: str
    ordinal: int
    title: str
    section: str
    headings: list[str]
    page: int | None
    slide: int | None
    sheet: str | None
    start: int
    end: int
    flags: list[str]
    metadata: dict[str, Any]
    version: int
    rerank_score: float | None

    @classmethod
    def of(cls, hit: dict[str, Any], version: int) -> Self:
        return cls(**_fields_of(cls, {"rerank_score": None, "version": version} | hit))


def _fields_of(kind: Any, values: dict[str, Any]) -> dict[str, Any]:
    return {each.name: values[each.name] for each in fields(kind)}
