"""`neocort inspect`: a page that looks inside the detector."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from neocort.cli.controls import Direction, Holidays, IgnoreSpan, Kind, MinChange, Timezone
from neocort.cli.streaming import Sensitivity, stream_command
from neocort.cli.terminal import open_terminal

if TYPE_CHECKING:
    from neocort.jobs.job import Job

_FILE = Argument(metavar="FILE", help="A table, read as `detect` reads it.")
_PAGE = Option("--output", "-o", metavar="OUT.html", help="The page to write. It works offline.")
_STREAM = Option(metavar="KEY", help="The key to show, as a,b for two. By default, the gravest incident's.")
_FIELD = Option(metavar="COL", help="The value column to show. By default, the gravest incident's.")
_ROW = Option(metavar="N", help="Record and open at this row of the stream, counted from 1.")


@partial(
    stream_command,
    source=_FILE,
    without=("output", "state", "overlap", "report", "workers", "memory", "scheduler"),
)
def inspect(
    job: "Job",
    output: Annotated[Path, _PAGE] = Path("inspect.html"),
    stream: Annotated[str | None, _STREAM] = None,
    field: Annotated[str | None, _FIELD] = None,
    row: Annotated[int | None, _ROW] = None,
    sensitivity: Sensitivity = 1.0,
    direction: Direction = None,
    min_change: MinChange = None,
    kind: Kind = None,
    timezone: Timezone = None,
    holidays: Holidays = None,
    ignore_span: IgnoreSpan = None,
) -> None:
    """See why an alert was raised: what was expected, the evidence, and the memory's cells."""
    from neocort.jobs.detection.controls import Controls
    from neocort.jobs.inspect import inspect_file

    controls = Controls(
        direction or (), min_change or (), kind or (), timezone, holidays or (), ignore_span or ()
    )
    job = replace(job, report=output)
    with open_terminal() as terminal:
        inspect_file(
            job, terminal, stream=stream, field=field, row=row, sensitivity=sensitivity, controls=controls
        )
