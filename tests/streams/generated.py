"""Streams with known properties, for the detector's tests."""

import numpy as np

from neocort import Detector

DAY = 96  # rows
START = 3000  # of every fault


def clock(rows, minutes=15):
    return np.datetime64("2024-01-01T00:00") + np.arange(rows) * np.timedelta64(minutes, "m")


def noise(rows=4000, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


def wave(rows=4000, period=DAY, height=10):
    return height * np.sin(2 * np.pi * np.arange(rows) / period)


def daily(rows=4000, seed=0):
    return 50 + wave(rows) + noise(rows, seed)


def weekly(rows=4000, seed=0):
    weekend = np.arange(rows) // DAY % 7 >= 5
    return (15 + wave(rows)) * np.where(weekend, 0.6, 1) + noise(rows, seed)


def alerts(values, times=None, **settings):
    return np.flatnonzero(Detector(**settings).run(values, times).alert).tolist()
