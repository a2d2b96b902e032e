"""The infer task: compute one stage's results for some texts, and write them."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from recorpus.errors import RecorpusError
from recorpus.plan.columns import put
from recorpus.progress import Work
from recorpus.recipe import fingerprints
from recorpus.recipe.resolve import Recipe
from recorpus.startup import keep_arrow_from_pandas
from recorpus.store import parquet
from recorpus.store.location import Location
from recorpus.store.parquet import DataFile
from recorpus.store.row_hash import row_hashes
from recorpus.store.schemas import TABLES, TEXTS
from recorpus.workers.executor import Placement
from recorpus.workers.stages import STAGES

Slice = tuple[DataFile | None, pa.Table]
"""A file of texts, and a table that names an ascending `row` of it for each wanted result.

The table may also give a `context`, and with it the result's own `text_hash`. Text that must not
be stored has no file, and is in the table itself.
"""

_loading = threading.Lock()


@dataclass(frozen=True)
class InferJob:
    recipe: Recipe
    location: Location
    stage: str
    fingerprint: str | None
    placement: Placement


@dataclass(frozen=True)
class Inferred:
    file: DataFile
    work: Work
    seconds: float
    """Without loading the model."""


def infer(job: InferJob, slices: Sequence[Slice]) -> Inferred:
    require_same_code(fingerprints.stages(job.recipe).get(job.stage), job.fingerprint, job.stage)
    with _loading:
        keep_arrow_from_pandas()
        compute = STAGES[job.stage].load(job.recipe, job.placement)
    start, work, spec = time.monotonic(), Work(), TABLES[job.stage]
    texts = pa.concat_tables(parquet.each(lambda part: _texts(job.location, *part), slices))
    columns = {"text_hash": texts["text_hash"]} | compute(texts, work)
    rows = pa.table(columns, pa.schema(map(spec.schema.field, columns)))
    if spec.staged:
        rows = put(rows, row_hash=row_hashes(spec, rows))
    file = parquet.write_rows(job.location, spec, rows, job.fingerprint)
    return Inferred(file, work, time.monotonic() - start)


def require_same_code(here: object, driver: object, stage: str) -> None:
    if here != driver:
        raise RecorpusError(
            f"A worker's {stage} stage differs from the driver's, so their results would not "
            "match. Install the same versions of recorpus and its libraries on every node, and "
            f"give all the same {fingerprints.REDACT_KEY} if one is used."
        )


def _texts(location: Location, file: DataFile | None, wanted: pa.Table) -> pa.Table:
    if file is None:
        return wanted
    stored = parquet.take(location, file, np.asarray(wanted["row"]), TEXTS.schema.names)
    return put(stored, **{name: wanted[name] for name in wanted.schema.names})
