"""Tables as Arrow streams that stop when a document is retracted."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa

from recorpus.api.failures import own_errors
from recorpus.api.following import Head
from recorpus.errors import RecorpusError, UsageError

_BATCH_ROWS = 16_384


def selected(schema: pa.Schema, columns: Sequence[str] | None) -> pa.Schema:
    if columns is None:
        return schema
    names = [columns] if isinstance(columns, str) else list(columns)
    if not names or not set(names) <= set(schema.names):
        raise UsageError(f"Cannot select {names}. The columns are {', '.join(schema.names)}.")
    return pa.schema([schema.field(name) for name in dict.fromkeys(names)])


def stream(
    head: Head, retractions: pa.Table, schema: pa.Schema, parts: Iterable[pa.Table]
) -> pa.RecordBatchReader:
    """`parts` leave out what `retractions` lists."""

    def batches() -> Iterator[pa.RecordBatch]:
        with own_errors():
            for part in parts:
                for batch in part.select(schema.names).cast(schema).to_batches(_BATCH_ROWS):
                    if not retractions.equals(head.store().retractions):
                        raise RecorpusError(
                            "A document was retracted, restored or purged while this table was "
                            "being read. Read it again."
                        )
                    yield batch

    return pa.RecordBatchReader.from_batches(schema, batches())
