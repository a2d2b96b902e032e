"""What the driver asks of the corpus job. It is plain data, so that it can go to any process."""

from dataclasses import dataclass, field

RULES = 3
"""Raise it when the job's output changes."""


@dataclass(frozen=True)
class Request:
    root: str
    """The store, as Spark names it."""
    pins: dict[str, int]
    fingerprints: dict[str, str]
    """Of each stage that is on, by the name of its table."""
    outputs: dict[str, str]
    """For each table that the job fills, the folder under `root` for its Parquet files."""
    scratch: str = "scratch"
    """A folder under `root` for intermediate files, which the driver clears."""
    aliases: dict[str, list[str]] = field(default_factory=dict)
    """Each name's other spellings."""
    headers: bool = False
