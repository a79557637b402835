import numpy as np
import pytest

from neocort import InputError
from neocort.encoders import CompositeEncoder, DeltaEncoder, RandomScalarEncoder, ScalarEncoder

CHANGES = RandomScalarEncoder(1.0)


def test_it_encodes_changes_whatever_the_level():
    walk = np.array([0.0, 5, 3, 40])
    expected = list(CHANGES.encode([None, 5, -2, 37]))
    assert list(DeltaEncoder(CHANGES).encode(walk)) == expected
    assert list(DeltaEncoder(CHANGES).encode(walk + 1000)) == expected


def test_a_change_reaches_over_missing_values_but_not_a_reset():
    encoder = DeltaEncoder(CHANGES)
    assert list(encoder.encode([1, None, np.inf, 9])) == list(CHANGES.encode([None, None, None, 8]))
    encoder.reset()
    assert encoder.encode(3).active == 0


def test_a_change_too_great_for_a_float_is_the_greatest():
    scale = ScalarEncoder(-1, 1)
    assert DeltaEncoder(scale).encode([-1e308, 1e308])[1] == scale.encode(1)


def test_it_remembers_between_records():
    encoder = CompositeEncoder({"load": DeltaEncoder(CHANGES)})
    assert [encoder.encode({"load": load}) for load in (2, 9)] == list(CHANGES.encode([None, 7]))


def test_a_record_that_a_composite_refuses_leaves_no_trace():
    delta = DeltaEncoder(ScalarEncoder(-2, 2, size=5, active=1))
    encoder = CompositeEncoder({"inner": CompositeEncoder({"count": delta}), "load": ScalarEncoder(0, 1)})
    encoder.encode({"inner": {"count": 10}, "load": 0})
    with pytest.raises(InputError, match="load"):
        encoder.encode([{"inner": {"count": 99}, "load": "high"}])
    assert delta.encode(11).sparse.tolist() == [3]
