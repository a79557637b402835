import numpy as np
import pytest

from neocort import InputError, ParameterError
from neocort.encoders import LogEncoder


def test_equal_ratios_overlap_equally():
    encoder = LogEncoder(1, 1e6, size=621)
    overlaps = {encoder.encode(value).overlap(encoder.encode(value * 10**0.1)) for value in (1, 100, 1e5)}
    assert overlaps == {11}


def test_values_outside_the_range_are_clipped_and_missing_ones_are_empty():
    encoder = LogEncoder(1, 100)
    assert list(encoder.encode([-5, 0, 1e300])) == list(encoder.encode([1, 1, 100]))
    assert not encoder.encode([None, np.nan, np.inf, -np.inf]).dense.any()


def test_bad_settings_and_values_are_named():
    with pytest.raises(ParameterError, match="low must be above 0"):
        LogEncoder(0, 10)
    with pytest.raises(ParameterError, match=r"low \(10.0\) must be under high \(2.0\)"):
        LogEncoder(10, 2)
    with pytest.raises(InputError, match="real numbers"):
        LogEncoder(1, 10).encode("five")
