"""The cause of an alert, in an operator's words."""

import math
from collections.abc import Sequence

from neocort.core.arrays import Integers
from neocort.core.times import SECOND
from neocort.streams.detection.errors import JOB, NOISE, PARTED, SPANS
from neocort.streams.detection.fault import GAP
from neocort.streams.detection.field import Field
from neocort.streams.statistics.counter import Counter

_MAX_NAMED = 3
_STUCK_ROWS = SPANS[NOISE] / 4
_PERIODS = (("second", 1), ("minute", 60), ("hour", 3600), ("day", 86_400))


def describe(
    fields: Sequence[Field],
    counters: Sequence[Counter],
    partners: Integers,
    names: Sequence[str],
    interval: float,
) -> str:
    """The fields whose faults are news, the worst first, each with what it held and what it should have."""
    named: list[int] = []
    news = (place for place, field in enumerate(fields) if field.is_news)
    for place in sorted(news, key=lambda at: (fields[at].fault.reason == PARTED, -fields[at].fault.evidence)):
        if not (fields[place].fault.reason == PARTED and partners[place] in named):  # That one says it all.
            named.append(place)
    causes = [
        _cause(fields[place], counters[place], names[place], names[partners[place]], interval)
        for place in named[:_MAX_NAMED]
    ]
    if len(named) > _MAX_NAMED:
        causes.append(f"and {len(named) - _MAX_NAMED} more")
    return "; ".join(causes)


def _cause(field: Field, counter: Counter, name: str, partner: str, interval: float) -> str:
    fault, errors, factor, period = field.fault, field.errors, 1.0, ""
    if fault.reason == GAP:
        return f"{name}: no values for {_duration(field.gaps.rows, interval)}"
    if counter.is_counter and field.value < 0:
        return f"{name}: {_compared(counter.last, counter.base + field.expected * counter.duration)}"
    if counter.is_counter:
        name, (factor, period) = f"rate of {name}", _period(max(field.value, field.expected), interval)
    seen, expected = field.value * factor, field.expected * factor
    if fault.reason >= NOISE and errors.still_rows >= _STUCK_ROWS and errors.sizes[NOISE] < 0:
        return f"{name}: stuck at {_number(seen, 6)}{period} for {_duration(errors.still_rows + 1, interval)}"
    if fault.reason == JOB:
        usual = (field.value - 2 * errors.sizes[JOB]) * factor
        kind = "peak" if errors.sizes[JOB] < 0 else "dip"
        return f"{name}: {_compared(seen, usual, period)} at a usual {kind} that has not come"
    if fault.reason == NOISE:
        times, way = math.exp(abs(errors.sizes[NOISE])), "noisier" if errors.sizes[NOISE] > 0 else "calmer"
        return f"{name}: {_number(times, 2)} times {way} than usual"
    if fault.reason == PARTED:
        return f"{name}: no longer moves with {partner} ({_compared(seen, expected, period)})"
    if fault.reason > PARTED:
        return f"{name}: unfamiliar sequence of values ({_compared(seen, expected, period)})"
    return f"{name}: {_compared(seen, expected, period)}"


def _period(rate: float, interval: float) -> tuple[float, str]:
    """The shortest of the usual periods in which a rate comes to 1, as its seconds and in words."""
    if not interval:
        return 1.0, " a row"
    word, seconds = next(((w, s) for w, s in _PERIODS if rate * s >= 1), _PERIODS[-1])
    return seconds, f" {'an' if word == 'hour' else 'a'} {word}"


def _duration(rows: int, interval: float) -> str:
    seconds = rows * interval / SECOND
    for word, length in reversed(_PERIODS):
        if seconds >= 2 * length:
            return f"{round(seconds / length):,} {word}s"
    return f"{rows:,} rows"


def _compared(seen: float, expected: float, period: str = "") -> str:
    """Both numbers, with as many digits as tell them apart.

    >>> _compared(0.0, 251.3), _compared(8_000_912_345, 8e9), _compared(0.97, 0.1034)
    ('0, expected about 250', '8,000,912,000, expected about 8,000,000,000', '0.97, expected about 0.1')
    """
    apart = abs(seen / 2 - expected / 2) * 2
    more = math.floor(math.log10(abs(expected)) - math.log10(apart)) + 1 if apart and expected else 0
    digits = 2 + min(max(more - (more == 1 and apart >= abs(expected) / 4), 0), 13)
    return f"{_number(seen, digits + 1)}{period}, expected about {_number(expected, digits)}"


def _number(value: float, digits: int) -> str:
    return f"{float(f'{value:.{digits}g}') + 0.0:,.15g}"
