"""Streams that release 0.1 learned, and its detectors of them in `stored`.

`python -m tests.core.histories`, run with that release, adds the files that are lacking. None is ever remade.
"""

import lzma
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from neocort import Detector

STORED = Path(__file__).parent / "stored"
NOISE = 2.0
DAY = 86_400
MONDAY = np.datetime64("2024-03-04", "us")


class Stream(NamedTuple):
    values: np.ndarray
    times: np.ndarray | None
    frozen: slice = slice(0, 0)  # the rows that were taken with learning off


def usual(times):
    """A daily cycle that is lower and flatter at weekends."""
    days = (times - MONDAY) / np.timedelta64(1, "D")
    cycle = 40 * np.sin(2 * np.pi * days)
    return np.where(days % 7 >= 5, 80 + cycle / 2, 100 + cycle)


def requests(step, days, first_day=0, seed=0):
    times = MONDAY + np.arange(first_day * DAY, (first_day + days) * DAY, step).astype("timedelta64[s]")
    return Stream(usual(times) + np.random.default_rng(seed).normal(0, NOISE, len(times)), times)


def three_fields():
    """With two gaps in time: a gauge with holes and garbage, a counter that is reset, and counts."""
    values, times, _ = requests(300, 21)
    gauge, counter = values.copy(), np.round(values).cumsum()
    gauge[4000:4100] = gauge[-3:] = gauge[3000:3900:50] = np.nan
    gauge[2000:2010] = 1e30
    counter[4500:] -= counter[4499]
    rows = np.r_[:1000, 1300:5000, 5007 : len(times)]
    return Stream(np.c_[gauge, counter, np.random.default_rng(1).poisson(0.2, len(times))][rows], times[rows])


def one_minute():
    values, times, _ = requests(60, 30)
    rows = np.r_[: len(times) - 3000, len(times) - 2603 : len(times)]
    return Stream(values[rows], times[rows])


STREAMS = {
    "one_minute": one_minute,
    "three_fields": three_fields,
    "frozen": lambda: requests(900, 30)._replace(frozen=slice(1500, 2000)),
    "untimed": lambda: Stream(np.round(requests(300, 32).values), None),
    "young": lambda: Stream(*(column[:5] for column in requests(300, 1)[:2])),
    "empty": lambda: Stream(np.empty(0), None),
}


def unpacked(name, folder):
    """The model file of a stream's detector."""
    path = Path(folder, name)
    path.write_bytes(lzma.decompress((STORED / f"{name}.xz").read_bytes()))
    return path


def store(name):
    (values, times, frozen), detector = STREAMS[name](), Detector()
    for rows in (slice(frozen.start), frozen, slice(frozen.stop, None)):
        detector.run(values[rows], None if times is None else times[rows], learn=rows is not frozen)
    with tempfile.TemporaryDirectory() as folder:
        detector.save(Path(folder, name))
        (STORED / f"{name}.xz").write_bytes(lzma.compress(Path(folder, name).read_bytes()))


if __name__ == "__main__":
    for name in STREAMS:
        if not (STORED / f"{name}.xz").exists():
            store(name)
