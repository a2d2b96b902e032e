"""What the driver asks of the corpus job. It is plain data, so that it can go to any process."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Request:
    root: str
    """The store, as Spark names it."""
    pins: dict[str, int]
    fingerprints: dict[str, str]
    outputs: dict[str, str]
    """For each table that the job fills, the folder under `root` for its Parquet files."""
