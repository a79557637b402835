"""The page that looks inside a running model, and the recording as that page's data."""

import html
import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from neocort.core.arrays import Indices, Integers
from neocort.core.errors import InputError
from neocort.plots.page import embed, pack, render_page, save_page
from neocort.plots.spans import Spans, known
from neocort.plots.thinning import Series, bucket_width, milliseconds
from neocort.streams.detections import INCIDENT, LEARNING
from neocort.streams.probes import NOTHING, PARTS, Frame
from neocort.streams.recording import Recording, Window

DATA_BYTES = 12_000_000
"""The most that a page's data takes, which leaves room under 15 MB for the rest and for escaping."""

_SCRIPTS = ("page.js", "series.js", "recording.js", "cube.js", "gauges.js", "wording.js", "inspection.js")
_OVERVIEW_POINTS = 4096
_MAX_INCIDENTS = 500
_MAX_TEXT = 300
_MIN_ROWS = 20  # of any window but the first
_FRAME_HEIGHT = 900


class Inspection:
    """What `neocort.inspect` returns: one page that works offline. A notebook shows it in place.

    Attributes:
        found: The verdict on every row, as `Detector.run` gives it.
        field: The name of the field that is shown.
        windows: The ranges of rows whose cells are on the page, in order.
        opening: The row at which the page opens.
    """

    def __init__(self, recording: Recording, title: str, labels: Sequence[Any] = (), note: str = "") -> None:
        self.found, self.field, self.opening = recording.found, recording.name, recording.windows[0].centre
        data = _describe(recording) | {"opening": self.opening, "note": _short(note)}
        windows = _fitting(recording, labels, DATA_BYTES - len(embed(data)))
        self.windows = sorted(windows, key=lambda rows: rows.start)
        data["windows"] = [windows[rows] for rows in self.windows]
        self._page = render_page(_short(title), data, _SCRIPTS, ["inspection.css"])

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the page as one HTML file."""
        save_page(path, self._page)

    def _repr_html_(self) -> str:
        """The page in a frame of its own, so that it shares no name or style with the notebook."""
        return (
            f'<iframe title="neocort inspect" sandbox="allow-scripts" srcdoc="{html.escape(self._page)}" '
            f'style="width: 100%; height: {_FRAME_HEIGHT}px; border: 0"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<Inspection of {len(self.found):,} rows; show it in a notebook, or call write(path)>"


def _short(text: object) -> str:
    whole = str(text)
    return whole if len(whole) <= _MAX_TEXT else f"{whole[: _MAX_TEXT - 1]}…"


def _describe(recording: Recording) -> dict[str, Any]:
    """All but the windows: the regions, the whole stream thinned, and its incidents."""
    found, values, rows = recording.found, recording.values, np.arange(len(recording.found))
    times = np.full(len(rows), np.nan) if recording.times is None else milliseconds(recording.times)
    width, spans = bucket_width(len(rows), _OVERVIEW_POINTS), Spans()
    spans.add(rows, times, found.score, found.status_code == INCIDENT, found.alert)
    first, causes = spans.kept["first"], found.causes
    listed = np.isin(first, spans.strongest(_MAX_INCIDENTS)["first"])
    for window in recording.windows:
        listed |= (first < window.rows.stop) & (spans.kept["last"] >= window.rows.start)
    return {
        "rows": len(rows),
        "name": _short(recording.name),
        "threshold": recording.threshold,
        "bucket": recording.bucket,
        "parts": PARTS,
        "regions": [asdict(outline) for outline in recording.regions],
        "learning": int(np.count_nonzero(found.status_code == LEARNING)),
        "incidentCount": spans.count,
        "incidents": [
            {"first": first, "last": last, "start": known(start), "cause": _short(causes.get(first, ""))}
            for first, last, start, _, _ in spans.kept[listed].tolist()
        ],
        "score": Series(rows, times, found.score).thinned(width).packed(),
        "values": values is not None and Series(rows, times, values).thinned(width).packed(),
    }


def _fitting(recording: Recording, labels: Sequence[Any], room: int) -> dict[range, dict[str, Any]]:
    """The windows that fit in so many bytes. One that would crowd others out is cut round its centre."""
    packed = {}
    for place, window in enumerate(recording.windows):
        rows, share = window.rows, room // min(len(recording.windows) - place, 3)
        while (size := len(embed(data := _window(recording, window, rows, labels)))) > share and rows[1:]:
            length = max(int(len(rows) * 0.9 * share / size), 1)
            first = min(max(window.centre - length // 2, rows.start), rows.stop - length)
            rows = range(first, first + length)
        if size <= room and (not place or len(rows) >= min(len(window.rows), _MIN_ROWS)):
            packed[rows], room = data, room - size
        elif not place:
            raise InputError(f"one step of this model takes {size:,} bytes, too many for a page")
    return packed


def _window(recording: Recording, window: Window, rows: range, labels: Sequence[Any]) -> dict[str, Any]:
    part, skipped = slice(rows.start, rows.stop), rows.start - window.rows.start
    return {
        "first": rows.start,
        "length": len(rows),
        "learned": window.learned + skipped,
        "labels": [_short(label) for label in labels[part]],
        "values": pack(() if recording.values is None else recording.values[part]),
        "times": pack(() if recording.times is None else milliseconds(recording.times[part])),
        "score": pack(recording.found.score[part]),
        "status": pack(recording.found.status_code[part]),
        "evidence": pack(np.round(window.evidence[skipped : skipped + len(rows)], 2)),
        "films": [_film(frames, rows) for frames in window.frames],
    }


def _film(frames: list[Frame], rows: range) -> dict[str, Any]:
    """A region's frames on these rows and the one before. A segment is given once, until it changes."""
    first, stop = np.searchsorted([frame.row for frame in frames], (rows.start, rows.stop))
    frames = frames[max(first - 1, 0) : stop]
    numbers: dict[bytes, int] = {}
    segments, listed = [], []
    for frame in frames:
        table = np.column_stack((frame.owners, frame.born, np.sort(frame.synapses)))
        keys = table.view(f"V{table.shape[1] * table.itemsize}").ravel().tolist()
        count = len(numbers)
        listed.append(np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64))
        segments.append(table[listed[-1] >= count])
        listed[-1][: len(keys) - frame.misses].sort()
    table = np.concatenate(segments) if frames else np.empty((0, 2), np.int64)
    connected = table[:, 2:] >= 0
    single = {name: pack([getattr(f, name) for f in frames]) for name in ("row", "step", "anomaly", "misses")}
    lists = {name: _lists([getattr(f, name) for f in frames]) for name in ("bits", "active", "winners")}
    lists |= {"segments": _lists(listed), "synapses": _ragged(connected.sum(axis=1), table[:, 2:][connected])}
    return {"numbers": single | {"owner": pack(table[:, 0]), "born": pack(table[:, 1])}, "lists": lists}


def _lists(lists: Sequence[Indices | Integers]) -> list[str]:
    return _ragged(np.array([len(items) for items in lists]), np.concatenate([NOTHING, *lists]))


def _ragged(lengths: Indices, items: Indices) -> list[str]:
    """Lists end to end, as their lengths and the steps from item to item."""
    return [pack(lengths), pack(np.diff(items, prepend=0))]
