"""Weeks of a service's metrics, laid out in days and hours so that a test reads the same at any interval."""

import numpy as np

from neocort import Detector

INTERVALS = (60, 300, 900)  # seconds
TODAY = 30  # the Wednesday of the fifth week
SETTLED = 21  # the first day on which every weekday is well known


def at(day, hour=0.0):
    """Hours since the start."""
    return 24 * day + hour


class Weeks:
    """So many days from a Monday's midnight. Moments are in hours since then."""

    def __init__(self, interval=300, seed=0, days=TODAY + 2, start="2024-01-01"):
        rows = np.arange(days * 86_400 // interval)
        self.interval, self.random = interval, np.random.default_rng([seed, interval])
        self.hours, self.times = rows * interval / 3600, np.datetime64(start, "s") + rows * interval

    def row(self, moment):
        """The first row from a moment on."""
        return int(np.searchsorted(self.hours, moment - 1e-9))

    def during(self, moment, hours=np.inf):
        return (self.hours > moment - 1e-9) & (self.hours < moment + hours - 1e-9)

    def noise(self, size=1.0):
        return size * self.random.normal(size=len(self.hours))

    def course(self, ahead=0.0, days_off=()):
        """From 100 at night to 500 at 13:00, or to 300 on a day off, by a clock so many hours `ahead`."""
        day, hour = np.divmod(self.hours + ahead, 24)
        is_off = (day % 7 >= 5) | np.isin(day, days_off)
        return 100 + np.where(is_off, 200, 400) * np.exp(-(((hour - 13) / 4) ** 2))

    def traffic(self, **calendar):
        return self.course(**calendar) * (1 + self.noise(0.025))

    def load(self, starts):
        """About 10, and 200 while a job runs: for 45 minutes, from up to ten minutes after each start."""
        is_running = sum(self.during(start + self.random.uniform(0, 1 / 6), 0.75) for start in starts)
        return np.where(is_running, 200, 10) * (1 + self.noise(0.08))

    def run(self, values, **settings):
        return Detector(**settings).run(values, self.times)

    def alerts(self, values, since=SETTLED, **settings):
        """The moments of the alerts from a day on."""
        return self.hours[self.run(values, **settings).alert & self.during(at(since))].tolist()

    def around(self, values, moment, hours=1, **settings):
        """The causes by moment, from six hours before a fault of so many `hours` until two after it."""
        causes, is_near = self.run(values, **settings).causes, self.during(moment - 6, hours + 8)
        return {self.hours[row].item(): cause for row, cause in causes.items() if is_near[row]}
