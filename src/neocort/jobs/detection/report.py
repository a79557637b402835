"""What `neocort detect --report` draws, and the excerpts that a state keeps for a later run's report."""

from dataclasses import asdict
from typing import Any

import numpy as np

from neocort.streams import Detections, Incident
from neocort.streams.detections import BAND
from neocort.streams.fleet.partitions import Partition

Drawing = dict[str, Any]
"""Arguments of `DetectionReport.add`."""

_EXCERPT_REACH = 64
"""The rows on each side of an alert that an excerpt has."""

_TIME_TYPES = {"times": "datetime64[us]", "offsets": "timedelta64[us]"}
_MOMENTS = ("start", "end", "peak")


def drawing(partition: Partition, results: Detections) -> Drawing:
    """Some rows and their results. Events have no values to draw."""
    return _columns(partition, results) | {"causes": results.causes, "incidents": results.incidents}


def to_excerpt(partition: Partition, results: Detections) -> Any:
    """The rows round the alerts, and the incidents that those began, as JSON data."""
    near = np.add.outer(list(results.causes), np.arange(-_EXCERPT_REACH, _EXCERPT_REACH + 1))
    rows = np.unique(near.clip(0, len(results) - 1))
    columns = {name: cells[rows] for name, cells in _columns(partition, results).items()}
    columns |= {
        name: columns[name].astype(kind).view(np.int64)
        for name, kind in _TIME_TYPES.items()
        if name in columns
    }
    return {
        "columns": {name: cells.tolist() for name, cells in columns.items()},
        "causes": [(int(rows.searchsorted(row)), cause) for row, cause in results.causes.items()],
        "incidents": [_plain(incident) for incident in results.incidents[-len(results.causes) :]],
    }


def from_excerpt(excerpt: Any) -> Drawing:
    """What `to_excerpt` was given. A state of release 0.1 has times as text, and no incidents."""
    columns = {name: np.array(cells, _TIME_TYPES.get(name)) for name, cells in excerpt["columns"].items()}
    incidents = list(map(_incident, excerpt["incidents"])) if "incidents" in excerpt else None
    return columns | {"causes": dict(excerpt["causes"]), "incidents": incidents}


def _columns(partition: Partition, results: Detections) -> Drawing:
    values = np.empty((len(results), 0)) if partition.values.dtype == object else partition.values
    columns = {
        "values": values,
        "score": results.score,
        "alert": results.alert,
        "status": results.status_code,
    }
    if results.band_fields:
        columns |= {name: getattr(results, name) for name in (*BAND, "counted")}
    if partition.times is not None:
        columns["times"] = partition.times
        if partition.offsets is not None:
            columns["offsets"] = partition.offsets.view(_TIME_TYPES["offsets"])
    return columns


def _plain(incident: Incident) -> dict[str, Any]:
    is_timed = isinstance(incident.start, np.datetime64)
    return asdict(incident) | {name: str(getattr(incident, name)) for name in _MOMENTS if is_timed}


def _incident(plain: dict[str, Any]) -> Incident:
    times = {name: np.datetime64(plain[name], "us") for name in _MOMENTS if isinstance(plain[name], str)}
    restored: dict[str, Any] = plain | times | {"fields": tuple(plain["fields"])}
    return Incident(**restored)
