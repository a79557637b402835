"""Scoring alerts against labelled windows, by events and by the Numenta Anomaly Benchmark's rules.

Lavin and Ahmad 2015, "Evaluating real-time anomaly detection algorithms".
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Floats
from neocort.core.errors import InputError


class Profile(NamedTuple):
    """What a false alert and a missed window cost, where the earliest possible alert earns 1."""

    false_alert: float
    miss: float


PROFILES = {"standard": Profile(0.11, 1.0), "low_fp": Profile(0.22, 1.0), "low_fn": Profile(0.11, 2.0)}


class Window(NamedTuple):
    """The rows, both ends included, in which an alert counts as true. Delay is measured from `onset`."""

    first: int
    last: int
    onset: int


@dataclass(frozen=True)
class Labels:
    """The truth about one stream of `rows` rows, of which the first `skip` are not scored.

    >>> Labels.from_flags([0] * 50 + [1, 1] + [0] * 48)
    Labels(rows=100, windows=(Window(first=45, last=55, onset=50),), skip=15)
    """

    rows: int
    windows: tuple[Window, ...]
    skip: int

    def __post_init__(self) -> None:
        if self.skip < 0:
            raise InputError(f"the number of rows to skip cannot be {self.skip}")
        previous = -1
        for first, last, _ in self.windows:
            if not 0 <= first <= last < self.rows:
                raise InputError(f"window [{first}, {last}] is not a range of rows 0 to {self.rows - 1}")
            if first <= previous:
                raise InputError(f"window [{first}, {last}] overlaps the one before it; join them")
            previous = last

    @classmethod
    def from_windows(cls, rows: int, windows: Iterable[Sequence[int]], skip: int | None = None) -> "Labels":
        """Take inclusive ranges of rows, counted from 0. `skip` defaults to NAB's probation."""
        ordered = tuple(sorted(Window(int(first), int(last), int(first)) for first, last in windows))
        return cls(rows, ordered, probation(rows) if skip is None else skip)

    @classmethod
    def from_events(cls, rows: int, events: Iterable[Sequence[int]]) -> "Labels":
        """Centre a window on the start of each (first, last) event, as NAB does: a tenth of the rows in all.

        A window also covers the whole of its event, and windows that overlap are joined.
        """
        ordered = sorted((int(first), int(last)) for first, last in events)
        reach = max(rows // (20 * max(len(ordered), 1)), 1)
        windows: list[Window] = []
        for onset, end in ordered:
            window = Window(max(onset - reach, 0), min(max(onset + reach, end), rows - 1), onset)
            if windows and window.first <= windows[-1].last:
                windows[-1] = windows[-1]._replace(last=max(window.last, windows[-1].last))
            else:
                windows.append(window)
        return cls(rows, tuple(windows), probation(rows))

    @classmethod
    def from_flags(cls, flags: ArrayLike, *, widen: bool = True) -> "Labels":
        """Take a 0/1 label per row. Each run of ones is an event; without `widen` it is its own window."""
        marks = np.asarray(flags)
        if marks.ndim != 1 or not np.isin(marks, (0, 1)).all():
            raise InputError("labels must be one 0 or 1 for each row")
        steps = np.diff(marks.astype(np.int8), prepend=0, append=0)
        events = np.column_stack((np.flatnonzero(steps == 1), np.flatnonzero(steps == -1) - 1)).tolist()
        return (cls.from_events if widen else cls.from_windows)(len(marks), events)

    @property
    def scored_windows(self) -> list[Window]:
        """The windows that reach beyond the skipped rows."""
        return [window for window in self.windows if window.last >= self.skip]


@dataclass(frozen=True)
class ProfileFigures:
    """A NAB score, from silence at 0 to perfection at 100 and None without windows, and its counts."""

    score: float | None
    found: int
    false_alerts: int


@dataclass(frozen=True)
class Figures:
    """How the alerts did. A ratio with nothing to count is None.

    A window is found once, however many alerts it holds: precision is found / (found + false_alerts).
    Delays are in rows, from a window's onset to its first alert.
    """

    windows: int
    found: int
    false_alerts: int
    precision: float | None
    recall: float | None
    median_delay: float | None
    mean_delay: float | None
    nab: dict[str, ProfileFigures]


@dataclass(frozen=True)
class Evaluation:
    """Figures for all streams together and for each.

    `thresholds` is None for 0/1 alerts. For scores it holds each profile's best threshold, or None where
    silence does best; the event figures then use the standard profile's.
    """

    overall: Figures
    streams: dict[str, Figures]
    thresholds: dict[str, float | None] | None


def evaluate(streams: Mapping[str, tuple[ArrayLike, Labels]]) -> Evaluation:
    """Score each named stream's 0/1 alerts, or its scores at the best threshold for all streams together.

    A missing value (NaN) never alerts.

    >>> alerts = np.zeros(100)
    >>> alerts[[20, 50]] = 1
    >>> figures = evaluate({"pump": (alerts, Labels.from_windows(100, [(50, 59)]))}).overall
    >>> figures.found, figures.false_alerts, round(figures.nab["standard"].score, 1)
    (1, 1, 94.5)
    """
    graded = {name: _Graded(name, scores, labels) for name, (scores, labels) in streams.items()}
    is_binary = all(np.isin(stream.scores, (0, 1, -np.inf)).all() for stream in graded.values())
    thresholds = dict.fromkeys(PROFILES, 1.0) if is_binary else _best_thresholds(list(graded.values()))
    tallies = {
        name: {profile: stream.tally(threshold) for profile, threshold in thresholds.items()}
        for name, stream in graded.items()
    }
    return Evaluation(
        overall=_figures(list(tallies.values())),
        streams={name: _figures([tally]) for name, tally in tallies.items()},
        thresholds=None if is_binary else dict(thresholds),
    )


def probation(rows: int) -> int:
    """Return how many leading rows NAB leaves unscored.

    >>> probation(1000), probation(100_000)
    (150, 750)
    """
    return min(15 * rows // 100, 750)


def _scaled_sigmoid(position: Floats | float) -> Floats:
    """NAB's S(x) = 2 / (1 + exp(5x)) - 1, cut to -1 beyond x = 3."""
    return np.where(np.greater(position, 3), -1.0, np.tanh(-2.5 * position))


class _Tally(NamedTuple):
    windows: int
    delays: list[int]  # one for each window found
    reward: float
    false_alerts: int
    penalty: float


class _Graded:
    """A stream whose every row has the worth of an alert there: a reward in a window, a penalty outside."""

    def __init__(self, name: str, scores: ArrayLike, labels: Labels) -> None:
        given = np.asarray(scores, np.float64)
        if given.shape != (labels.rows,):
            raise InputError(f"{name}: the results have {given.size:,} rows, but the labels {labels.rows:,}")
        self.scores = np.nan_to_num(given, nan=-np.inf)
        self.scores[: labels.skip] = -np.inf
        self.windows = labels.scored_windows
        self.outside = np.ones(labels.rows, bool)
        self.worth = np.full(labels.rows, -1.0)
        stops = [*(window.first for window in labels.windows), labels.rows][1:]
        for (first, last, _), stop in zip(labels.windows, stops, strict=True):
            width = last - first + 1
            self.outside[first : last + 1] = False
            self.worth[first : last + 1] = _scaled_sigmoid(np.arange(-width, 0) / width) / _scaled_sigmoid(-1)
            self.worth[last + 1 : stop] = _scaled_sigmoid(np.arange(1, stop - last) / max(width - 1, 1))

    def tally(self, threshold: float | None) -> _Tally:
        alerts = np.flatnonzero(self.scores >= threshold) if threshold is not None else np.empty(0, int)
        delays, reward = [], 0.0
        for window in self.windows:
            earliest = alerts.searchsorted(window.first)
            if earliest < len(alerts) and alerts[earliest] <= window.last:
                delays.append(int(alerts[earliest]) - window.onset)
                reward += float(self.worth[alerts[earliest]])
        false = alerts[self.outside[alerts]]
        return _Tally(len(self.windows), delays, reward, len(false), float(self.worth[false].sum()))

    def changes(self, profile: Profile) -> Floats:
        """Return what each row adds to the total when a falling threshold reaches its score."""
        changes = np.where(self.outside, profile.false_alert * self.worth, 0.0)
        for first, last, _ in self.windows:
            highest = np.maximum.accumulate(np.append(-np.inf, self.scores[first : last + 1]))
            # The rows that become the window's earliest alert, in the order that they do so.
            leaders = first + np.flatnonzero(highest[1:] > highest[:-1])[::-1]
            changes[leaders] = np.diff(self.worth[leaders], prepend=-profile.miss)
        return changes


def _best_thresholds(streams: Sequence[_Graded]) -> Mapping[str, float | None]:
    if not any(stream.windows for stream in streams):
        raise InputError("no labelled window lies in the scored rows, so no threshold can be chosen")
    scores = np.concatenate([stream.scores for stream in streams])
    levels, level_of_row = np.unique(-scores, return_inverse=True)
    best = {}
    for name, profile in PROFILES.items():
        changes = np.concatenate([stream.changes(profile) for stream in streams])
        totals = np.bincount(level_of_row, changes).cumsum()
        best[name] = float(-levels[totals.argmax()]) if totals.max() > 0 else None
    return best


def _figures(tallies: Sequence[Mapping[str, _Tally]]) -> Figures:
    nab = {name: _profile_figures([tally[name] for tally in tallies], PROFILES[name]) for name in PROFILES}
    windows = sum(tally["standard"].windows for tally in tallies)
    delays = [delay for tally in tallies for delay in tally["standard"].delays]
    found, false_alerts = len(delays), nab["standard"].false_alerts
    return Figures(
        windows=windows,
        found=found,
        false_alerts=false_alerts,
        precision=_ratio(found, found + false_alerts),
        recall=_ratio(found, windows),
        median_delay=float(np.median(delays)) if delays else None,
        mean_delay=_ratio(sum(delays), found),
        nab=nab,
    )


def _profile_figures(tallies: Sequence[_Tally], profile: Profile) -> ProfileFigures:
    windows, found = sum(tally.windows for tally in tallies), sum(len(tally.delays) for tally in tallies)
    earned = sum(tally.reward + profile.false_alert * tally.penalty for tally in tallies)
    above_silence = earned + found * profile.miss
    score = _ratio(100 * above_silence, windows * (1 + profile.miss))
    return ProfileFigures(score, found, sum(tally.false_alerts for tally in tallies))


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
