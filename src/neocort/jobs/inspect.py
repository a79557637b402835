"""What is particular to `neocort inspect`: choosing one stream of a file, and writing its page."""

from pathlib import Path

import numpy as np

from neocort.core.checks import positive
from neocort.core.errors import InputError
from neocort.core.times import with_offsets
from neocort.files import Table, open_table
from neocort.jobs.detection.controls import Controls
from neocort.jobs.job import Console, Job, Key, Stream
from neocort.jobs.paths import check_paths
from neocort.jobs.rounds import number_keys
from neocort.plots.inspection import Inspection
from neocort.streams import Detector, Fleet
from neocort.streams.fleet.partitions import Keys
from neocort.streams.inspection.recording import record_detector
from neocort.tables.batch import joined_offsets
from neocort.tables.messages import counted, quoted


def inspect_file(
    job: Job,
    console: Console,
    *,
    stream: str | None = None,
    field: str | None = None,
    row: int | None = None,
    sensitivity: float = 1.0,
    controls: Controls | None = None,
) -> None:
    """Write `job.report`, the view inside the detector of one stream of `job.source`. Rows count from 1."""
    path, page = job.source, job.report
    if path is None or page is None or path.is_dir():
        raise InputError(
            f"{path or 'standard input'}: inspect takes one file, since it reads it more than once"
        )
    check_paths(job)
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{page}: the view is a web page; name a file that ends in .html with -o")
    said: list[str] = []
    table = open_table(path, job.reading, said.append)
    layout = table.layout
    console.say(f"{path}: {layout.description}")
    if layout.symbols:
        raise InputError(
            f"{path}: column {quoted(layout.symbols[:1])} holds text; inspect shows only numbers"
        )
    if field is not None and field not in layout.values:
        raise InputError(f"{path}: --field {quoted([field])} is none of {quoted(layout.values)}")
    if stream is not None and not layout.keys:
        raise InputError(
            f"{path}: has one stream, so --stream has nothing to choose; name a column with --key"
        )
    parameters = (controls or Controls()).parameters(layout)
    detector = Detector(
        fields=layout.values, sensitivity=positive("--sensitivity", sensitivity), **parameters
    )
    keys = Keys()
    number = _choose_stream(table, keys, stream, detector, console) if layout.keys else 0
    batches = [batch.take(number_keys(keys, batch) == number) for batch in table.batches()]
    for line in dict.fromkeys(said):
        console.say(line)
    if not batches:
        raise InputError(f"{path}: has no rows")
    values = np.concatenate([batch.values for batch in batches])
    times = np.concatenate(
        [np.full(len(b), "NaT", "M8[us]") if b.times is None else b.times for b in batches]
    )
    offsets = joined_offsets(batches)
    del batches
    if row is not None and not 1 <= row <= len(values):
        raise InputError(f"{path}: --row must be from 1 to {len(values):,}")
    place = None if field is None else layout.values.index(field)
    recording = record_detector(
        detector, values, times, offsets, place=place, row=row and row - 1, progress=console.progress
    )
    name = Stream(path.name, list(keys)[number], layout.values).name
    choices = {"stream": len(keys), "field": len(layout.values)}
    others = [f"one of {n:,} {what}s (--{what} chooses)" for what, n in choices.items() if n > 1]
    note = f"This is {' and '.join(others)}." if others else ""
    view = Inspection(recording, name, note=note)
    view.write(page)
    console.say(f"{name}: {counted(len(values), 'row')}, {counted(len(view.found.causes), 'alert')}")
    console.say(f"showing {quoted([view.field])} at row {view.opening + 1:,}. {note}".rstrip())
    console.say(f"view written to {page}")


def _choose_stream(table: Table, keys: Keys, name: str | None, detector: Detector, console: Console) -> int:
    """The number of the stream with this name, or else of that with the gravest incident, or else 0."""
    fleet, gravest = Fleet(detector), (-1.0, 0)
    for batch in table.batches():
        numbers = number_keys(keys, batch)
        if name is None:
            found = fleet.run(batch.values, with_offsets(batch.times, batch.offsets), keys=numbers.tolist())
            gravest = max([gravest, *((each.severity, -each.key) for each in found.incidents)])
            console.progress(batch.progress)
    return -gravest[1] if name is None else _find(list(keys), name, table.path)


def _find(keys: list[Key], name: str, path: Path) -> int:
    for number, key in enumerate(keys):
        if name in (",".join(key), ", ".join(key)):
            return number
    raise InputError(
        f"{path}: --stream {quoted([name])} is none of {quoted([','.join(key) for key in keys])}"
    )
