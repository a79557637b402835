"""Labels for an evaluation: the entries of a JSON file, or the 0/1 column of a table."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from neocort.core.errors import InputError
from neocort.core.times import as_time
from neocort.files import open_table
from neocort.files.formats.sniffing import open_file, text_source
from neocort.streams.evaluation import Labels
from neocort.tables.cells.date_formats import Times
from neocort.tables.cells.times import read_lone_time
from neocort.tables.columns import take_sample
from neocort.tables.messages import naming, quoted, without_options
from neocort.tables.options import ReadOptions
from neocort.tables.source import Source

_LABEL_NAMES = ("label", "labels", "is_anomaly", "anomaly", "is_outlier", "ground_truth")


def find_label_column(path: Path) -> str:
    """Return the column of a label file that is named like a label, or else its only numeric one."""
    with without_options(), naming(str(path)):
        file = open_file(path, ReadOptions(), (), None)
        source = file if isinstance(file, Source) else text_source(file, ReadOptions(), ())
        names = take_sample(source.chunks()).columns
    likely: Sequence[str] = [name for name in names if name.strip().casefold() in _LABEL_NAMES]
    if not likely:
        with suppress(InputError):  # It has no numbers, or a fault that reading the labels will name.
            likely = open_table(path, warn=lambda message: None).layout.values
    if len(likely) != 1:
        raise InputError(f"{path}: name the column of labels with --label-column; there are {quoted(names)}")
    return likely[0]


def read_entries(path: Path) -> dict[str, object]:
    """Read a JSON file of labels by stream name. `labels_from_entry` interprets each entry."""
    with naming(str(path)):
        try:
            entries = json.loads(path.read_bytes(), parse_float=_number)
        except (ValueError, RecursionError) as error:
            raise InputError(f"is not valid JSON: {error}") from None
        if not isinstance(entries, dict) or not entries:
            raise InputError('must map file names to labels, as in {"a.csv": {"windows": [[120, 180]]}}')
    return entries


def _number(text: str) -> float:
    """Many programs write a whole number as 120.0."""
    return int(number) if (number := float(text)).is_integer() else number


def labels_from_entry(entry: object, rows: int, times: Times | None) -> Labels:
    """Interpret one stream's entry: windows of rows, NAB's windows of times, or NAB's single times.

    >>> times = np.arange("2024-03-01", "2024-03-31", dtype="datetime64[D]")
    >>> labels_from_entry([["2024-03-11", "2024-03-13"]], 30, times).windows
    (Window(first=10, last=12, onset=10),)
    """
    if isinstance(entry, dict):
        return _from_rows(entry, rows)
    if entry == []:
        return Labels.from_windows(rows, [])
    if isinstance(entry, list) and all(isinstance(point, str) for point in entry):
        return _from_points(entry, _required(times))
    if isinstance(entry, list) and all(_is_pair(window, str) for window in entry):
        return Labels.from_windows(
            rows, [_rows_between(start, end, _required(times)) for start, end in entry]
        )
    raise InputError('must be {"windows": [[first row, last row]]}, [[start time, end time]] or [time]')


def _from_rows(entry: dict[str, object], rows: int) -> Labels:
    windows, skip = entry.get("windows"), entry.get("skip")
    if not isinstance(windows, list) or not all(_is_pair(window, int) for window in windows):
        raise InputError('"windows" must be a list of [first row, last row], in whole numbers')
    if skip is not None and not isinstance(skip, int):
        raise InputError(f'"skip" must be a whole number, not {skip!r}')
    if entry.get("rows", rows) != rows:
        raise InputError(f"is for {entry['rows']!r} rows, but the results have {rows}")
    return Labels.from_windows(rows, windows, skip)


def _from_points(points: list[str], times: Times) -> Labels:
    """Widen single times as NAB does, which drops a window that begins in the unscored rows."""
    labels = Labels.from_events(len(times), [(row, row) for row in (_row_at(text, times) for text in points)])
    return replace(labels, windows=tuple(window for window in labels.windows if window.first >= labels.skip))


def _row_at(text: str, times: Times) -> int:
    moment = _time(text)
    if not ((times <= moment).any() and (times >= moment).any()):
        raise InputError(f"the time {text!r} lies outside the results")
    return int(np.argmax(times >= moment))


def _rows_between(start: str, end: str, times: Times) -> tuple[int, int]:
    inside = np.flatnonzero((times >= _time(start)) & (times <= _time(end)))
    if not len(inside):
        raise InputError(f"no row of the results lies in the window from {start!r} to {end!r}")
    return int(inside[0]), int(inside[-1])


def _time(text: str) -> np.datetime64:
    if (moment := read_lone_time(text)) is None:
        raise InputError(
            f"{quoted([text])} is not a time, or is an ambiguous one; write it as '2024-03-01 14:30:00'"
        )
    return np.datetime64(as_time(moment), "us")


def _required(times: Times | None) -> Times:
    if times is None:
        raise InputError("gives times, but the results have no column of dates; name one with --time")
    return times


def _is_pair(window: object, kind: type) -> bool:
    return isinstance(window, list) and len(window) == 2 and all(type(end) is kind for end in window)
