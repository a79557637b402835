import numpy as np
import pytest

from neocort import Detector, InputError, ParameterError
from neocort.encoders import CompositeEncoder, DateEncoder, RandomScalarEncoder
from neocort.htm import SpatialPooler, TemporalMemory
from neocort.streams.classic import PUNISHING
from tests.streams.generated import START, clock, daily, noise


@pytest.mark.parametrize("punishment", [False, True])
def test_it_is_the_public_parts_in_a_row(punishment):
    values, times = daily(600), clock(600)
    value, time = RandomScalarEncoder(1.4 * 30 / 130, seed=4), DateEncoder(time_of_day_radius=9.49)
    bits = CompositeEncoder({"value": value, "time": time}).encode({"value": values, "time": times})
    memory = TemporalMemory(seed=4, **(PUNISHING if punishment else {}))
    expected = memory.run(SpatialPooler(454, seed=4).run(bits))
    assert np.array_equal(Detector.classic(35, 65, 4, punishment=punishment).run(values, times).raw, expected)


def test_it_alerts_on_a_sequence_that_it_has_not_learned():
    values = np.tile([10.0, 30, 50, 70, 90], 800)
    values[START : START + 20] = 50 + 20 * noise(20)
    (row,) = np.flatnonzero(Detector.classic(0, 100).run(values).alert[1000:]) + 1000
    assert START <= row < START + 5


@pytest.mark.parametrize("cycle", [[5.0], [1.0, 1, 1, 9]])
def test_bursts_on_a_repeating_input_thin_out(cycle):
    raw = Detector.classic(0, 10).run(np.resize(cycle, 4000)).raw
    assert raw[-1000:].mean() < raw[:1000].mean() / 2


def test_missing_values_leave_later_scores_unharmed():
    values = daily(600)
    holed = Detector.classic(35, 65).run(np.insert(values, 450, [np.nan, np.inf]))
    assert np.array_equal(np.delete(holed.score, [450, 451]), Detector.classic(35, 65).run(values).score)


@pytest.mark.parametrize("unit", [-1, 2.0**40, 1e300])
def test_any_range_is_learned(unit):
    raw = Detector.classic(*sorted([0, 100 * unit])).run(np.tile([10.0, 40, 70], 200) * unit).raw
    assert (raw[:3].mean(), np.median(raw[-100:])) == (1, 0)


def test_a_new_model_is_small():
    assert Detector.classic(0, 1).nbytes < 3.5e6
    assert Detector().nbytes < 2e6


def test_bad_settings_and_input_are_named():
    with pytest.raises(ParameterError, match="low"):
        Detector.classic(2, 1)
    with pytest.raises(InputError, match="one field"):
        Detector.classic(0, 1).run(np.zeros((5, 2)))
