import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from recorpus.plan import files

PARTS = ["a", "É", ".", "/", "#", "~", "$", "_", "\n", ".md", ".PDF", ".tmp", ".metadata.json"]
PARTS += [".METADATA.json", "Thumbs.db", "desktop.ini", ":Zone.Identifier", ".~lock."]
paths = st.lists(st.sampled_from(PARTS), min_size=1, max_size=4).map("".join)


@given(st.lists(paths, max_size=40))
def test_judging_names_by_suffix_equals_judging_each(names):
    format, why = files._kinds(pa.chunked_array([names], pa.string()))
    assert list(zip(format.to_pylist(), why.to_pylist(), strict=True)) == [*map(files._kind, names)]
