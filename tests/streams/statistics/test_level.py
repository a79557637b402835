"""The level against a plain interquartile mean."""

import numpy as np
import pytest

from neocort.core.jit.compiler import compiled
from neocort.streams.statistics.level import new_level, restart_level, update_level
from tests.streams.generated import noise


@compiled(entry=True)
def update(level, value):
    update_level(level, value)


@compiled(entry=True)
def restart(level):
    restart_level(level)


def middle_mean(values):
    quarter = len(values) // 4
    return np.sort(values)[quarter : len(values) - quarter].mean()


@pytest.mark.parametrize("window", [10, 128])
@pytest.mark.parametrize(
    "values", [noise(400), noise(400).round(), noise(400) ** 9], ids=["plain", "ties", "wild"]
)
def test_it_is_the_mean_of_the_middle_half_of_the_latest_values(values, window):
    level = new_level(window)
    for count, value in enumerate(values, 1):
        update(level, value)
        assert level.value == pytest.approx(middle_mean(values[:count][-window:]))


def test_a_restart_forgets_every_value():
    level = new_level(10)
    for value in noise(25):
        update(level, value)
    restart(level)
    for value in (100.0, 102.0):
        update(level, value)
    assert level.value == 101
