"""`neocort detect`: a score and an alert for each row."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def detect(
    source: Annotated[Path, Argument(metavar="FILE|FOLDER", help="A table, or a folder of them.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Where the results go.")] = None,
    time: Annotated[str | None, Option(metavar="COL", help="The time column.")] = None,
    value: Annotated[list[str] | None, Option(metavar="COL", help="A column to model.")] = None,
    ignore: Annotated[list[str] | None, Option(metavar="COL", help="A column to copy.")] = None,
    sensitivity: Annotated[float, Option(help="Above 1 finds more, with more false alerts.")] = 1.0,
) -> None:
    """Find anomalies: a score, an alert, a status and a cause for each row."""
    from neocort.files import ReadOptions
    from neocort.jobs import detect as job

    reading = ReadOptions(time=time, values=tuple(value or ()), ignore=tuple(ignore or ()))
    job.detect(source, output, reading, sensitivity, lambda line: print(line, file=sys.stderr))
