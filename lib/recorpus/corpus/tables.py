"""The job's reads and writes."""

import threading
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from recorpus.corpus.request import Request
from recorpus.store.spec import PARTITION, TableSpec

T = TypeVar("T")


class Tables:
    def __init__(self, spark: SparkSession, request: Request) -> None:
        self.spark, self.request = spark, request
        self._views: dict[str, DataFrame] = {}
        self._opening = {name: threading.Lock() for name in request.pins}

    def open(self, *names: str) -> None:
        """Read the logs of several tables at once, which hides the latency of S3."""
        together(*(partial(self.read, name) for name in names))

    def read(self, name: str) -> DataFrame:
        """At its pinned version, and of the stage's fingerprint if it has one."""
        with self._opening[name]:
            if name not in self._views:
                self._views[name] = self._view(name)
        return self._views[name]

    def _view(self, name: str) -> DataFrame:
        """Without a view, Sail would read the table's log again for each use in each query."""
        reader = self.spark.read.format("delta").option("versionAsOf", self.request.pins[name])
        rows = reader.load(f"{self.request.root}/{name}")
        if fingerprint := self.request.fingerprints.get(name):
            rows = rows.where(F.col(PARTITION) == fingerprint)
        rows.createOrReplaceTempView(view := f"recorpus_{name}")
        return self.spark.table(view)

    def write(self, spec: TableSpec, rows: DataFrame) -> DataFrame:
        """Returns the rows as written, so that using them again computes nothing."""
        fields = from_arrow_schema(spec.schema).fields
        typed = rows.select(*(F.col(f.name).cast(f.dataType).alias(f.name) for f in fields))
        return self._through(self.request.outputs[spec.name], typed)

    def keep(self, rows: DataFrame) -> DataFrame:
        """Compute rows once. Files do that on every engine, and outlive a lost executor."""
        return self._through(f"{self.request.scratch.rstrip('/')}/{uuid.uuid4().hex}", rows)

    def _through(self, folder: str, rows: DataFrame) -> DataFrame:
        path = f"{self.request.root}/{folder.rstrip('/')}/"
        rows.write.option("compression", "zstd").parquet(path)
        # Sail writes no file for no rows, which leaves nothing to infer a schema from.
        return self.spark.read.schema(rows.schema).parquet(path)


def together(*tasks: Callable[[], T]) -> list[T]:
    """Run queries side by side, so that one computes while another is being planned."""
    with ThreadPoolExecutor(len(tasks)) as pool:
        return [future.result() for future in [pool.submit(task) for task in tasks]]
