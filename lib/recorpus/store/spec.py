"""How a table is declared."""

from dataclasses import dataclass

import pyarrow as pa

PARTITION = "fingerprint"


@dataclass(frozen=True)
class TableSpec:
    name: str
    schema: pa.Schema
    """The columns of its Parquet files, in types that every Delta reader knows."""
    key: str | None = None
    """Results have one: a version sees one row for each of its values."""
    staged: bool = False
    """Whether it is partitioned by the fingerprint of the stage that filled it."""
