import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.random_models import token_ids
from recorpus.models.packing import Shape, packs, shape_of, shapes_for

SHAPES = (Shape(64, 8, 16), Shape(64, 3, 50))


@given(st.lists(st.integers(1, 3) | st.integers(1, 50), max_size=60))
def test_every_sequence_lies_whole_in_one_slot_of_its_own_shape(lengths):
    sequences, seen = token_ids(lengths), []
    for pack in packs(sequences, SHAPES):
        shape, sizes = pack.shape, np.diff(pack.offsets)
        assert len(pack.ids) == sizes.sum() == shape.tokens
        assert len(sizes) == shape.slots
        assert 0 <= sizes.min() <= sizes.max() <= shape.longest
        assert pack.positions.tolist() == [at for size in sizes for at in range(size)]
        for slot, index in enumerate(pack.members):
            assert (
                pack.ids[pack.offsets[slot] : pack.offsets[slot + 1]].tolist() == sequences[index]
            )
            assert shape == shape_of(lengths[index], SHAPES)
        seen += pack.members
    assert sorted(seen) == list(range(len(lengths)))


def test_a_full_pack_is_ready_before_the_rest_is_tokenised():
    sequences = iter(token_ids([16] * 100))
    assert next(packs(sequences, SHAPES)).members == [0, 1, 2, 3]
    assert len(list(sequences)) == 95


@pytest.mark.parametrize("limit", [64, 128, 512, 1024, 1025, 8192, 32_768, 131_072])
def test_a_models_shapes_take_its_longest_input_and_fill_up(limit):
    shapes = shapes_for(limit)
    assert [len(pack.members) for pack in packs([[5] * limit], shapes)] == [1]
    for shape in shapes:
        assert shape.capacity * shape.longest >= 0.9 * shape.tokens
