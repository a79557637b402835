"""VUS-PR: the volume under the precision-recall surface, as the TSB-AD benchmark defines it.

Paparrizos, Boniol, Palpanas, Tsay, Elmore and Franklin 2022, "Volume under the surface"; Liu and Paparrizos
2024, "The elephant in the room: towards a reliable time-series anomaly detection benchmark".
"""

import numpy as np

THRESHOLDS = 250

_PERIOD_ROWS = 20_000  # the period is measured on a stream's first rows
_LAGS = range(3, 401)
_PERIODS = range(6, 304)
_DEFAULT_PERIOD = 125


def period(values: np.ndarray) -> int:
    """A stream's widest buffer: the lag of the highest peak in its first field's autocorrelation."""
    first = values.reshape(len(values), -1)[:_PERIOD_ROWS, 0]
    known = np.isfinite(first)
    centred = np.where(known, first - first[known].sum() / max(known.sum(), 1), 0.0)
    covariance = np.array([centred[lag:] @ centred[:-lag] for lag in _LAGS if lag < len(centred)])
    inner = covariance[1:-1]
    peaks = 1 + np.flatnonzero((inner > covariance[:-2]) & (inner > covariance[2:]))
    lag = _LAGS[peaks[covariance[peaks].argmax()]] if len(peaks) else 0
    return lag if lag in _PERIODS else _DEFAULT_PERIOD


def vus_pr(labels: np.ndarray, score: np.ndarray, widest: int) -> float:
    """The mean, over buffers of 0 to `widest` rows round each event, of the range-based average precision.

    `labels` is 1 on the rows of events, of which there must be one. Half of a buffer lies on each side.
    """
    labels = np.asarray(labels, bool)
    starts, stops = np.flatnonzero(np.diff(labels, prepend=False, append=False)).reshape(-1, 2).T
    thresholds = np.sort(-score)[np.linspace(0, len(score) - 1, THRESHOLDS).astype(int)]
    ranks = np.searchsorted(thresholds, -score)  # by row: the first threshold that flags it

    def flagged(ranks: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(ranks, weights, THRESHOLDS).cumsum()

    nearest, second = _distances(np.flatnonzero(~labels), starts, stops)
    near = nearest <= widest // 2
    nearest, second, near_ranks = nearest[near], second[near], ranks[~labels][near]
    all_rows, event_rows = flagged(ranks), flagged(ranks[labels])
    best = np.array([ranks[start:stop].min() for start, stop in zip(starts, stops, strict=True)])
    precisions = []
    for buffer in range(widest + 1):
        reach = buffer // 2
        for edge in (starts - reach, stops - 1 + reach):
            best = np.minimum(best, ranks.take(edge, mode="clip"))
        apart = np.flatnonzero(np.append(True, starts[1:] - stops[:-1] >= 2 * reach))
        found = flagged(np.minimum.reduceat(best, apart)) / len(apart)  # events that touch count as one
        fading = np.sqrt(1 - np.minimum(nearest, reach) / max(buffer, 1)) * (nearest <= reach)
        buffer_rows = flagged(near_ranks, np.where(second <= reach, 1.0, fading))
        true = event_rows + buffer_rows
        recall = np.minimum(true / (event_rows[-1] + buffer_rows / 2), 1) * found
        precisions.append(np.diff(recall, prepend=0) @ (true / all_rows))
    return float(np.mean(precisions))


def _distances(rows: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """For rows outside events: how far the nearest event is, and the second nearest."""
    lasts, firsts = np.r_[-np.inf, -np.inf, stops - 1], np.r_[starts, np.inf, np.inf]
    after = np.searchsorted(starts, rows)
    each = [rows - lasts[after], rows - lasts[after + 1], firsts[after] - rows, firsts[after + 1] - rows]
    return np.sort(each, axis=0)[:2]
