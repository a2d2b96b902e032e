import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from recorpus.store.keys import KeyIndex, KeySet, as_keys

# Few values for each half, so that keys often share one.
keys = st.lists(
    st.tuples(st.integers(0, 3), st.integers(0, 5)).map(lambda k: f"{k[0]:016x}{k[1]:016x}")
)


def packed(hexadecimal):
    return as_keys(pa.array(["f" * 32, *hexadecimal], pa.string())[1:])


@given(keys, keys)
def test_an_index_finds_exactly_the_keys_that_it_has(stored, wanted):
    index = KeyIndex(packed(stored))
    found = [stored[at] if at >= 0 else None for at in index.find(packed(wanted))]
    assert found == [key if key in stored else None for key in wanted]
    assert [key in index for key in wanted] == [key in stored for key in wanted]


@given(keys, st.lists(keys, max_size=6))
def test_a_set_grants_each_new_key_once(stored, batches):
    keyset, seen = KeySet(KeyIndex(packed(stored))), set(stored)
    for batch in batches:
        granted = np.array(batch, object)[keyset.claim(packed(batch))]
        assert sorted(granted) == sorted(set(batch) - seen)
        seen.update(batch)
