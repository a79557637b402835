"""The options that every command over streams shares, and the call of the runner."""

import inspect
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

from neocort.cli.terminal import open_terminal

if TYPE_CHECKING:
    from neocort.jobs.job import Job, Task


def panel_option(panel: str, metavar: str | None, text: str, **more: Any) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel=panel, show_default=False, **more)


_SOURCE = Argument(metavar="FILE|FOLDER|-", help="A table, a folder of tables, or - for live standard input.")
_OUTPUT = Option("--output", "-o", metavar="OUT", help="A .csv, .tsv, .jsonl or .parquet file, or a folder.")
_STATE = Option(metavar="PATH", help="Keep what is learned in this folder, and go on from there next time.")
_OVERLAP = Option(
    help="With --state, where it is in doubt whether rows at times that were scored are the same rows.",
    show_default=False,
)
_TIME = panel_option("Columns", "COL", "The time column.")
_VALUE = panel_option("Columns", "COL", "A column to model. Repeatable. By default, every numeric column.")
_KEY = panel_option("Columns", "COL", "A column that tells series apart: one model for each key. Repeatable.")
_IGNORE = panel_option("Columns", "COL", "A column to copy to the output without modelling it. Repeatable.")
_WORKERS = panel_option("Fleets", "N", "Threads to use. By default, one for each core.", min=1, max=1024)
_MEMORY = panel_option("Fleets", "MB", "Memory for models, 2048 by default. Idle ones go to disk.", min=0)
_SCHEDULER = panel_option("Fleets", "ADDRESS", "Run the models on this Dask cluster.")
_READING = "Reading (found from the file unless given)"
_ENCODING = panel_option(_READING, "NAME", "The text encoding, such as utf-8 or cp1252.")
_SEPARATOR = panel_option(_READING, "CHAR", "One character, tab or space.")
_DECIMAL = panel_option(_READING, None, "The decimal mark.")
_DATE_ORDER = panel_option(_READING, None, "How to read a date such as 03/04/05.")
_TIME_UNIT = panel_option(
    _READING, "UNIT", "A numeric time's unit: s, ms, us, ns, spreadsheet days, or count."
)
_SHEET = panel_option(_READING, "NAME", "The workbook's sheet.")

Report = Annotated[Path | None, Option(metavar="OUT.html", help="Also draw the results on one offline page.")]
Sensitivity = Annotated[
    float, Option(metavar="X", help="Above 1 finds more, with more false alerts; under 1 the opposite.")
]


def _job(
    source: Annotated[str, _SOURCE],
    *,
    output: Annotated[Path | None, _OUTPUT] = None,
    state: Annotated[Path | None, _STATE] = None,
    overlap: Annotated[Literal["skip", "score"] | None, _OVERLAP] = None,
    report: Report = None,
    time: Annotated[str | None, _TIME] = None,
    value: Annotated[list[str] | None, _VALUE] = None,
    key: Annotated[list[str] | None, _KEY] = None,
    ignore: Annotated[list[str] | None, _IGNORE] = None,
    workers: Annotated[int | None, _WORKERS] = None,
    memory: Annotated[int | None, _MEMORY] = None,
    scheduler: Annotated[str | None, _SCHEDULER] = None,
    encoding: Annotated[str | None, _ENCODING] = None,
    separator: Annotated[str | None, _SEPARATOR] = None,
    decimal: Annotated[Literal[".", ","] | None, _DECIMAL] = None,
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, _DATE_ORDER] = None,
    time_unit: Annotated[Literal["s", "ms", "us", "ns", "days", "count"] | None, _TIME_UNIT] = None,
    sheet: Annotated[str | None, _SHEET] = None,
) -> "Job":
    from neocort.files import ReadOptions
    from neocort.jobs.job import Job

    columns = tuple(value or ()), tuple(key or ()), tuple(ignore or ())
    reading = ReadOptions(time, *columns, encoding, separator, decimal, date_order, time_unit, sheet)
    budget = Job.memory if memory is None else memory * 2**20
    path, output = None if source == "-" else Path(source), None if output == Path("-") else output
    return Job(path, output, reading, state, report, workers, budget, scheduler, overlap)


def stream_command(
    command: Callable[..., None], source: Any = _SOURCE, without: Sequence[str] = ()
) -> Callable[..., None]:
    """Give a command the shared options, but those `without`. It gets them as a `Job`, its first argument."""
    shared = {name: each for name, each in inspect.signature(_job).parameters.items() if name not in without}
    shared["source"] = shared["source"].replace(annotation=Annotated[str, source])
    _, *own = inspect.signature(command).parameters.values()

    @wraps(command)
    def with_job(**options: Any) -> None:
        job = _job(**{name: options.pop(name) for name in shared})
        command(job, **options)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*shared.values(), *own)]
    vars(with_job)["__signature__"] = inspect.Signature(parameters)
    with_job.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_job


def run_job(job: "Job", task: "Task") -> None:
    """Run a job with this process's signals and terminal. If a signal cut it short, exit as shells expect."""
    from neocort.jobs.runner import run
    from neocort.jobs.stopping import Stop

    shown = job.output is None and sys.stdout is not None and sys.stdout.isatty()
    with Stop().on_signals() as stop, open_terminal(shown) as terminal:
        status = run(job, task, terminal, stop)
    if status:
        raise Exit(status)
