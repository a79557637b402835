"""How much a field's errors swell and shrink with the hour, as far as the calendar has proved right."""

import math

from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct
from neocort.streams.expectation.schedule import Schedule
from neocort.streams.statistics.scale import WILD, week_rows
from neocort.streams.statistics.trend import ratio

_JOB = 3.0  # A slot whose errors are so many times the usual holds a job.
_SHARP_SHARE = 0.9  # of the largest error within the slack: what the hour's spread is, at least
_TRUSTED_ROWS = 32.0  # After so many, the regression is half believed.
_QUIETEST = 0.2  # of the usual error: the least that any hour is expected to have
_JOB_JUMP = 0.77  # of its errors on earlier days: the share that counts as ordinary

JOB_SHARE = 0.14
"""The usual error in the level of a job, as a share of its height."""


class Spread(Struct):
    """A regression of each error's size on the ordinary error of its hour, both as shares of their means."""

    count: Count = 0
    mean: float = 0.0  # of the ordinary errors, over all hours
    mean_size: float = 0.0
    covariance: float = 0.0
    variance: float = 0.0

    is_job: int = 0
    of_hour: float = 1.0  # this row's likely error over the usual one, jobs aside
    of_jump: float = 1.0  # and with jobs, when predicted from the last rows
    of_level: float = 1.0  # and when predicted from the calendar alone

    stored = ("count", "mean", "mean_size", "covariance", "variance")


@compiled
def _excess(spread: Spread, schedule: Schedule) -> float:
    return min(ratio(schedule.spread - spread.mean, spread.mean), WILD / 2)


@compiled
def set_spread(spread: Spread, schedule: Schedule, usual: float) -> None:
    """Work out this row's spreads. `usual` is the field's mean error, or its resolution if that is more."""
    spread.is_job, spread.of_hour, spread.of_jump, spread.of_level = 0, 1.0, 1.0, 1.0
    if schedule.days and not math.isnan(schedule.spread):
        slope = min(max(ratio(spread.covariance, spread.variance * spread.mean_size), 0.0), 1.0)
        trust = spread.count / (spread.count + _TRUSTED_ROWS)
        spread.of_hour = max(1 + slope * trust * _excess(spread, schedule), _QUIETEST)
        error, unit = schedule.error, max(spread.mean, usual)
        spread.is_job = error > _JOB * max(unit, schedule.spread / 2)
        if spread.is_job and schedule.is_sharp:
            error = max(error, schedule.high - schedule.low)
        if not spread.is_job:  # Noise may set in more sharply than the mean over two hours does.
            spread.of_hour = max(spread.of_hour, _SHARP_SHARE * slope * trust * ratio(error, unit))
        spread.of_jump = max(spread.of_hour, ratio(error, unit) * (_JOB_JUMP if spread.is_job else 1 / _JOB))
        spread.of_level = max(spread.of_hour, JOB_SHARE * ratio(error, usual) * spread.is_job)


@compiled
def update_spread(spread: Spread, schedule: Schedule, size: float, usual: float, interval: float) -> None:
    """Learn from the size of this row's error. The means are over a week, or more if that has few rows."""
    if schedule.days and not math.isnan(schedule.spread):
        spread.count += 1
        weight = 1 / min(spread.count, week_rows(interval))
        spread.mean += (min(schedule.spread, 4 * WILD * usual) - spread.mean) * weight
        excess, size = _excess(spread, schedule), min(ratio(size, usual), WILD)
        spread.mean_size += (size - spread.mean_size) * weight
        spread.covariance += (excess * (size - spread.mean_size) - spread.covariance) * weight
        spread.variance += (excess * excess - spread.variance) * weight
