import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from recorpus.plan import columns

SIZE = 30_000
TABLE = pa.table({"n": np.arange(SIZE), "list": [[str(n)] for n in range(SIZE)]})
stretches = st.tuples(st.integers(-1, SIZE - 1), st.sampled_from([1, 2, 9_000]))


@given(st.lists(stretches, max_size=6))
def test_picking_by_stretches_equals_taking_row_by_row(wanted):
    parts = [
        np.full(length, -1) if first < 0 else np.arange(first, min(first + length, SIZE))
        for first, length in wanted
    ]
    rows = np.concatenate([np.empty(0, np.int64), *parts])
    assert columns.pick(TABLE, rows).equals(TABLE.take(pa.array(rows, mask=rows < 0)))


def test_rows_that_stay_in_order_are_not_copied():
    picked = columns.pick(TABLE, np.delete(np.arange(SIZE), 5))
    original = TABLE["n"].chunk(0).buffers()[1].address
    assert [chunk.buffers()[1].address for chunk in picked["n"].chunks] == [original] * 2
