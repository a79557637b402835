"""An encoder of a user's own cannot hand a bad position to compiled code."""

import numpy as np
import pytest

from neocort import SDR, InputError, ParameterError
from neocort.encoders import CompositeEncoder, DeltaEncoder, Encoder, ScalarEncoder


def giving(row, size=8, base=Encoder, *arguments):
    """An encoder that gives every value the same row."""

    class Own(base):
        def positions(self, values):
            return np.array([row] * len(values))

    Own.size = property(lambda self: size, lambda self, value: None)
    return Own(*arguments)


WAYS = {
    "one": lambda encoder: encoder.encode(1),
    "many": lambda encoder: encoder.encode([1, 2])[1],
    "record": lambda encoder: CompositeEncoder({"own": encoder}).encode({"own": 1}),
    "table": lambda encoder: CompositeEncoder({"own": encoder}).encode({"own": [1, 2]})[1],
}
BAD_ROWS = {
    "too high": [1, 8],
    "far too high": [1, 2**32 + 3],
    "largest unsigned": np.array([1, 2**64 - 1], np.uint64),
    "negative": [-2, 1],
    "unsorted": [1, 7, 3],
    "unsorted across a gap": [5, -1, 3],
    "repeated": [3, 3],
    "floats": [1.0, 2.5],
    "booleans": [False, True],
    "no row": 3,
    "too deep": [[1, 2]],
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("fault", BAD_ROWS)
def test_a_bad_position_is_refused(fault, way):
    with pytest.raises(InputError, match=r"Own\.positions"):
        WAYS[way](giving(BAD_ROWS[fault]))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", [np.int8, np.int32, np.int64, ">i4"])
def test_whole_numbers_of_any_width_will_do(kind, way):
    sdr = WAYS[way](giving(np.array([0, -1, 7], kind), size=np.int64(8)))
    assert (sdr, sdr.sparse.dtype) == (SDR(8, [0, 7]), np.int32)


def test_a_field_may_not_reach_into_its_neighbour():
    encoder = CompositeEncoder({"own": giving([9]), "next": ScalarEncoder(0, 1)})
    with pytest.raises(InputError, match=r"field 'own'.* 0 to 7"):
        encoder.encode({"own": 1, "next": 1})


def test_the_encoder_of_changes_is_checked_too():
    with pytest.raises(InputError, match="0 to 99"):
        DeltaEncoder(giving([100], 100, ScalarEncoder, 0, 1)).encode(1)


@pytest.mark.parametrize("size", [0, 8.5, 2**31, None])
def test_a_bad_size_is_refused(size):
    with pytest.raises(ParameterError, match=r"Own\.size"):
        giving([0], size).encode(1)


def test_a_wrong_number_of_rows_is_refused():
    encoder = giving([1])
    encoder.positions = lambda values: np.ones((2, 1), np.int32)
    for values in 1, [1, 2, 3]:
        with pytest.raises(InputError, match="for each value"):
            encoder.encode(values)


def test_an_encoder_may_reuse_its_array():
    encoder, buffer = giving([1]), np.array([[1]], np.int32)
    encoder.positions = lambda values: buffer
    sdr = encoder.encode(1)
    buffer[0] = 99
    assert sdr == SDR(8, [1])
