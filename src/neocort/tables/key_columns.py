"""What the times of a sample show: which columns split it into series, and which way it runs."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

Codes = NDArray[np.int64]
"""A whole number from 0 for each row, the same for rows that are alike."""

_MOST_CANDIDATES = 32
_FEWEST_ROUNDS = 4
_JITTER = 0.25
"""The share by which a series' step in time may differ from its last, and still be regular."""
_SMOOTHER = 3
"""How many times smaller the values' steps must be within labels, to show several series."""
_WHOLE_NUMBER = r"^(0|-?[1-9][0-9]*)(\.0)?$"


def whole_number_ending(cells: pl.Series) -> str | None:
    """If all labels are whole numbers, what the first ends in: `.0` or nothing."""
    labels = cells.drop_nulls().unique(maintain_order=True).cast(pl.String)
    if labels.is_empty() or not labels.str.contains(_WHOLE_NUMBER).all():
        return None
    return ".0" if labels[0].endswith(".0") else ""


def as_labels(cells: pl.Series, ending: str | None) -> pl.Series:
    """Cells as text. With an `ending`, `1` and `1.0` are one label: a null makes pandas turn to floats."""
    labels = cells.cast(pl.String)
    if ending is None or (labels.str.ends_with(".0") == bool(ending)).all():
        return labels
    return labels.str.replace(_WHOLE_NUMBER, "${1}" + ending)


def find_keys(
    positions: NDArray[np.float64],
    labels: Sequence[pl.Series],
    identifiers: Sequence[pl.Series],
    keys: Sequence[pl.Series] = (),
    likely: Collection[str] = (),
) -> tuple[str, ...]:
    """The columns that evidently split the rows into series, given each row's position in time.

    `labels` hold text. `identifiers` hold numbers, and count only where text does not suffice. `keys` are
    known already. A `likely` column needs less evidence: each of its labels may have only one row.
    """
    known = ~np.isnan(positions)
    if not known.any() or not (labels or identifiers):
        return ()
    timestamps = _factorize(positions[known])
    groups = _group_codes([_label_codes(cells.filter(known)) for cells in keys], len(timestamps))
    slots = _group_codes([groups, timestamps], len(timestamps)) if keys else timestamps
    if not _repeats(slots) and not min(_steps(timestamps, groups)):
        return ()
    coded = {
        cells.name: _label_codes(cells.filter(known)) for cells in [*labels, *identifiers][:_MOST_CANDIDATES]
    }
    texts = {cells.name: coded[cells.name] for cells in labels if cells.name in coded}
    found = (
        _interleaving(slots, texts, slack=4)
        or _interleaving(slots, coded, slack=1.25)
        or _unique_key(slots, {name: codes for name, codes in coded.items() if name in likely})
    )
    groups = _group_codes([groups, *(coded[name] for name in found)], len(timestamps))
    for name, codes in coded.items():
        if _restarts(timestamps, groups, codes):
            found.append(name)
            groups = _group_codes([groups, codes], len(timestamps))
    return tuple(found)


def round_robin_period(
    positions: NDArray[np.float64], cells: pl.Series, keys: Sequence[pl.Series]
) -> float | None:
    """If a column's labels take turns, each at regular times of its own, how long a round takes."""
    known = ~np.isnan(positions)
    if (
        known.sum() < 2 * _FEWEST_ROUNDS
        or not 1 < cells.alias("label").n_unique() <= known.sum() / _FEWEST_ROUNDS
    ):
        return None
    codes = _label_codes(cells.filter(known))
    groups = _group_codes([_label_codes(key.filter(known)) for key in keys], len(codes))
    if np.mean(_differences(codes, groups) != 0) < 0.5:
        return None
    steps = np.abs(_differences(positions[known], _group_codes([groups, codes], len(codes))))
    regular = (np.abs(np.diff(steps)) <= _JITTER * steps[1:]) & (steps[1:] > 0)
    return float(np.median(steps)) if len(regular) and np.mean(regular) >= 0.7 else None


def separates(cells: pl.Series, values: NDArray[np.float64]) -> bool:
    """Whether values move far less from a label's row to its next than from row to row."""
    present = ~np.isnan(values)
    values = values[present].clip(-1e300, 1e300)
    within = np.abs(_differences(values, _label_codes(cells.filter(present))))
    return bool(len(within) and _SMOOTHER * np.median(within) < np.median(np.abs(np.diff(values))))


def is_descending(positions: NDArray[np.float64], keys: Sequence[pl.Series]) -> bool:
    """Whether time steps back far more often than forward, within each series."""
    known = ~np.isnan(positions)
    groups = _group_codes([_label_codes(cells.filter(known)) for cells in keys], int(known.sum()))
    forward, backward = _steps(positions[known], groups)
    if not forward and not backward:
        forward, backward = _steps(positions[known], np.zeros_like(groups))
    return backward > 3 * forward


def _interleaving(timestamps: Codes, candidates: Mapping[str, Codes], slack: float) -> list[str]:
    """The fewest columns under which times that are shared by many rows occur once per label.

    There may be `slack` times as many labels as there are rows at the most crowded time.
    """
    repeats = before = _repeats(timestamps)
    if not candidates or repeats < 0.2 * len(timestamps):
        return []
    crowd = np.bincount(timestamps).max()
    keys: list[str] = []
    groups = np.zeros_like(timestamps)
    while repeats > 0.05 * before:
        splits = {name: _group_codes([groups, codes], len(timestamps)) for name, codes in candidates.items()}
        left = {
            name: (_repeats(_group_codes([split, timestamps], len(timestamps))), split.max())
            for name, split in splits.items()
            if split.max() < min(slack * crowd, len(timestamps) - 1)
        }
        best = min(left, key=left.__getitem__, default=None)
        if best is None or left[best][0] >= repeats:
            return []
        keys.append(best)
        groups, repeats = splits[best], left[best][0]
    return keys


def _unique_key(timestamps: Codes, candidates: Mapping[str, Codes]) -> list[str]:
    """The columns that between them leave no time repeated, however few rows show it."""
    keys = []
    for name, codes in candidates.items():
        split = _group_codes([timestamps, codes], len(timestamps))
        if _repeats(split) < _repeats(timestamps):
            keys.append(name)
            timestamps = split
    return [] if _repeats(timestamps) else keys


def _restarts(timestamps: Codes, groups: Codes, codes: Codes) -> bool:
    """Whether each label has one stretch of rows, and time turns around only between stretches."""
    stretches = np.count_nonzero(np.diff(codes)) + 1
    if stretches != codes.max() + 1 or not 1 < stretches <= len(codes) / 2:
        return False
    before = min(_steps(timestamps, groups))
    after = min(_steps(timestamps, _group_codes([groups, codes], len(codes))))
    return bool(before >= stretches // 2 and after <= 0.2 * before)


def _steps(positions: NDArray[np.float64] | Codes, groups: Codes) -> tuple[int, int]:
    """How often time steps forward, and how often back, from a row to the next of its group."""
    steps = _differences(positions, groups)
    return int(np.count_nonzero(steps > 0)), int(np.count_nonzero(steps < 0))


def _differences(values: NDArray[np.float64] | Codes, groups: Codes) -> NDArray[np.float64]:
    """The change from each row to the next of its group, one group after another."""
    order = np.argsort(groups, kind="stable")
    with np.errstate(over="ignore"):
        return np.compress(np.diff(groups[order]) == 0, np.diff(values[order].astype(np.float64)))


def _factorize(values: NDArray[np.float64] | Codes) -> Codes:
    return np.unique(values, return_inverse=True)[1].astype(np.int64)


def _label_codes(cells: pl.Series) -> Codes:
    return cells.alias("label").cast(pl.String).fill_null("").rank("dense").to_numpy().astype(np.int64) - 1


def _group_codes(columns: Sequence[Codes], rows: int) -> Codes:
    joint = np.zeros(rows, dtype=np.int64)
    for codes in columns:
        joint = _factorize(joint * rows + codes)
    return joint


def _repeats(codes: Codes) -> int:
    return len(codes) - int(codes.max()) - 1
