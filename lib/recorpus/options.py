"""What a caller can ask of one run. Unlike settings, none of it is remembered."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa


@dataclass(frozen=True)
class Options:
    source: str | None = None
    config: Path | None = None
    overrides: Sequence[str] = ()
    """Each is KEY=VALUE."""
    dry_run: bool = False
    force: bool = False
    allow_mass_delete: bool = False
    relocate: bool = False
    release: bool = False
    strict: bool = False
    restore: Sequence[str] = ()
    """Retracted documents to let back, each as `source/path`."""
    only: frozenset[str] | None = None
    """Build from just these documents, each as `source/path`."""
    retractions: pa.Table | None = None
    """A retraction list for a store that has none yet."""
    repair: bool = False
    """Check every document's results, and not only those of changed files."""
