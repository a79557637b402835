"""`inspect`, as users call it: from what they hold to a recording and its page."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from neocort.core.batch import SDRBatch
from neocort.core.checks import as_floats, flag, require, whole
from neocort.core.errors import InputError, ParameterError
from neocort.core.times import NO_TIME, as_times, offsets_of
from neocort.htm import SpatialPooler, TemporalMemory
from neocort.plots.inspection import Inspection
from neocort.streams.detector import Detector
from neocort.streams.frames import is_series, is_table
from neocort.streams.inspection.recording import Recording, record_detector, record_memory
from neocort.streams.stream_model import default_names

MAX_CELLS = 2**20


def inspect(
    data: Any,
    times: Any = None,
    *,
    model: Any = None,
    field: str | int | None = None,
    row: int | None = None,
    learn: bool = True,
    external: Any = None,
    labels: Sequence[Any] | None = None,
    title: str = "Inside the model",
) -> Inspection:
    """Run a model over rows, and show why it alerted, and its cells, on a page for a notebook or a file.

    Args:
        data: For a detector, what its `run` takes: an array or a data frame. Otherwise SDRs.
        times: As for `Detector.run`.
        model: A `Detector`, by default a new one; or a `TemporalMemory`, a `SpatialPooler`, or the
            pair `(pooler, memory)`. A copy runs, from what it has learned, so yours does not change.
        field: The name or number of the field to show. By default, the cause of the gravest incident.
        row: The row, from 0, to record and open at. By default, the gravest incident's alert.
        learn: Whether the copy learns from the rows.
        external: A memory's external input, as for its `run`.
        labels: A name for each row, such as the symbol that an SDR stands for.
        title: The page's heading.

    >>> values = np.sin(np.arange(500) / 4)
    >>> values[450] = 9
    >>> view = inspect(values)
    >>> view.opening, view.windows
    (450, [range(0, 500)])
    """
    learn, model = flag("learn", learn), Detector() if model is None else model
    if isinstance(model, Detector):
        require(external is None, "external is for a TemporalMemory")
        recording = _of_detector(model, data, times, field, row, learn)
    else:
        require(times is None and field is None, "times and field are for a Detector; labels can name rows")
        recording = _of_memory(model, data, external, row, learn)
    names = [] if labels is None else list(labels)
    if labels is not None and len(names) != len(recording.found):
        raise InputError(f"there are {len(names)} labels for {len(recording.found)} rows")
    return Inspection(recording, title, names)


def _opening(row: int | None, rows: int) -> int | None:
    if not rows:
        raise InputError("there are no rows to inspect")
    return None if row is None else whole("row", row, -rows, rows - 1) % rows


def _of_detector(
    detector: Detector, data: Any, times: Any, field: str | int | None, row: int | None, learn: bool
) -> Recording:
    names = detector.field_names
    if is_table(data):
        rows = detector._read_table(data, times)
        values, instants, offsets, names = rows.values, rows.times, rows.offsets, rows.layout.values
        values = values[:, 0] if is_series(data) else values
        if rows.layout.newest_first and row is not None:
            row = -1 - whole("row", row, -len(values), len(values) - 1)
    else:
        values, instants = as_floats(data), None if times is None else as_times(times)
        offsets = None if instants is None else offsets_of(times, instants)
    if values.ndim not in (1, 2) or 0 in values.shape[1:]:
        raise InputError(f"values must have shape (n,) or (n, fields), not {values.shape}")
    row = _opening(row, len(values))
    count = values[0].size
    instants = np.full(len(values), NO_TIME) if instants is None else instants
    if len(instants) != len(values):
        raise InputError(f"there are {len(instants)} times for {len(values)} rows of values")
    if not detector.field_names:
        detector = dataclasses.replace(detector, fields=names or default_names(count))
    if isinstance(field, str):
        names = detector.field_names
        require(field in names, f"there is no field {field!r}; there are {', '.join(names)}")
        field = names.index(field)
    place = None if field is None else whole("field", field, 0, count - 1)
    dated = instants.view("datetime64[us]")
    return record_detector(detector, values, dated, offsets, place=place, row=row, learn=learn)


def _of_memory(model: Any, data: Any, external: Any, row: int | None, learn: bool) -> Recording:
    pooler: SpatialPooler | None
    memory: TemporalMemory | None
    match model:
        case TemporalMemory():
            pooler, memory, size = None, model, model.columns
        case SpatialPooler():
            pooler, memory, size = model, None, int(np.prod(model.inputs))
        case (SpatialPooler(), TemporalMemory()):
            (pooler, memory), size = model, int(np.prod(model[0].inputs))
        case _:
            raise ParameterError(
                "model must be a Detector, a TemporalMemory, a SpatialPooler or the pair (pooler, memory), "
                f"not {type(model).__name__}"
            )
    cells = memory.cells + memory.external_inputs if memory else 32 * int(np.prod(model.columns))
    require(max(cells, size) <= MAX_CELLS, f"a page draws at most {MAX_CELLS:,} cells or input bits")
    inputs = SDRBatch.of(data, size)
    if external is not None:
        external = SDRBatch.of(external, memory.external_inputs if memory else 0, "external")
    return record_memory(pooler, memory, inputs, external, _opening(row, len(inputs)), learn)
