"""The page that looks inside a running model, and the recording as that page's data."""

import html
import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from neocort.core.arrays import Floats, Indices, Integers
from neocort.core.errors import InputError
from neocort.plots.incidents import PlacedIncidents
from neocort.plots.page import embed, pack, render_page, save_page
from neocort.plots.rates import Rate
from neocort.plots.reasons import describe_detector, describe_field
from neocort.plots.thinning import Series, bucket_width, milliseconds
from neocort.plots.zones import Zone, wall_offsets
from neocort.streams.detections import INCIDENT, LEARNING
from neocort.streams.inspection.probes import NOTHING, Frame
from neocort.streams.inspection.recording import Recording, Window

DATA_BYTES = 12_000_000
"""The most that a page's data takes, which leaves room under 15 MB for the rest and for escaping."""

_SCRIPTS = (
    *("page.js", "series.js", "zone.js", "recording.js", "cube.js", "gauges.js", "wording.js"),
    *("cells.js", "reasons.js", "memory.js", "why.js", "inspection.js"),
)
_OVERVIEW_POINTS = 4096
_MAX_INCIDENTS = 500
_MAX_TEXT = 300
_MAX_NAMED = 6  # of an incident's fields
_MIN_ROWS = 20  # of any window but the first
_FRAME_HEIGHT = 900


class Inspection:
    """What `neocort.inspect` returns: one page that works offline. A notebook shows it in place.

    Attributes:
        found: The verdict on every row, as `Detector.run` gives it.
        field: The name of the field that is shown.
        windows: The ranges of rows whose insides are on the page, in order.
        opening: The row at which the page opens.
    """

    def __init__(self, recording: Recording, title: str, labels: Sequence[Any] = (), note: str = "") -> None:
        self.found, self.opening = recording.found, recording.windows[0].centre
        self.field = recording.names[recording.place]
        data = _describe(recording) | {"opening": self.opening, "note": _short(note)}
        windows = _fitting(recording, labels, DATA_BYTES - len(embed(data)))
        self.windows = sorted(windows, key=lambda rows: rows.start)
        data["windows"] = [windows[rows] for rows in self.windows]
        self._page = render_page(_short(title), data, _SCRIPTS, ["inspection.css", "why.css"])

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
    """All but the windows: the model's build, the whole stream thinned, and its incidents."""
    found, rows = recording.found, np.arange(len(recording.found))
    times = np.full(len(rows), np.nan) if recording.times is None else milliseconds(recording.times)
    width, zone = bucket_width(len(rows), _OVERVIEW_POINTS), Zone()
    offsets = None if recording.offsets is None else recording.offsets.view("timedelta64[us]")
    if (ahead := wall_offsets(times, recording.timezone, offsets)) is not None:
        zone.follow(times, ahead)
    return {
        "rows": len(rows),
        "name": _short(recording.names[recording.place]),
        "fieldCount": len(recording.names),
        "zone": zone.describe(),
        "threshold": recording.threshold,
        "bucket": recording.bucket,
        "region": asdict(recording.region),
        "detector": describe_detector() if recording.windows[0].fields else None,
        "learning": int(np.count_nonzero(found.status_code == LEARNING)),
        "incidentCount": len(found.incidents),
        "incidents": _incidents(recording, times),
        "score": Series(rows, times, found.score).thinned(width).packed(),
    } | _overview(recording, rows, times, width)


def _overview(recording: Recording, rows: Integers, times: Floats, width: int) -> dict[str, Any]:
    """The field's values, or a counter's rate."""
    if recording.values is None:
        return {"values": None, "isRate": False}
    series, rate = Series(rows, times, recording.values), Rate(Series())
    if (counted := recording.found.counted.reshape(len(rows), -1)[:, recording.place]).any():
        rate.extend(series, counted)
    is_rate = rate.suits(len(rows))
    return {"values": (rate.series if is_rate else series).thinned(width).packed(), "isRate": is_rate}


def _incidents(recording: Recording, times: Floats) -> list[dict[str, Any]]:
    """The gravest, and those in a window, gravest first."""
    found, placed = recording.found, PlacedIncidents()
    placed.add(found.incidents, 0, times, found.alert, found.status_code == INCIDENT)
    spans = [window.rows for window in recording.windows]
    return [
        {name: each[name] for name in ("first", "last", "worst", "severity", "earlier", "ongoing")}
        | {"rank": rank, "cause": _short(each["note"]), "fields": [*map(_short, each["fields"][:_MAX_NAMED])]}
        for rank, each in enumerate(placed.describe())
        if rank < _MAX_INCIDENTS or any(each["first"] < s.stop and each["last"] >= s.start for s in spans)
    ]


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
        "fields": [
            describe_field(film, skipped, rows, lambda place: _short(recording.names[place]))
            for film in window.fields
        ],
        "film": _film(window.frames, rows),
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
        listed[-1].sort()
    table = np.concatenate(segments) if frames else np.empty((0, 2), np.int64)
    connected = table[:, 2:] >= 0
    single = {name: pack([getattr(f, name) for f in frames]) for name in ("row", "step", "anomaly")}
    lists = {name: _lists([getattr(f, name) for f in frames]) for name in ("bits", "active", "winners")}
    lists |= {"segments": _lists(listed), "synapses": _ragged(connected.sum(axis=1), table[:, 2:][connected])}
    return {"numbers": single | {"owner": pack(table[:, 0]), "born": pack(table[:, 1])}, "lists": lists}


def _lists(lists: Sequence[Indices | Integers]) -> list[str]:
    return _ragged(np.array([len(items) for items in lists]), np.concatenate([NOTHING, *lists]))


def _ragged(lengths: Indices, items: Indices) -> list[str]:
    """Lists end to end, as their lengths and the steps from item to item."""
    return [pack(lengths), pack(np.diff(items, prepend=0))]
