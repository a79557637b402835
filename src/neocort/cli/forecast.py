"""`neocort forecast`: a forecast and its 90% interval for each row and horizon."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from neocort.cli.streaming import run_job, stream_command

if TYPE_CHECKING:
    from neocort.jobs.job import Job

_HORIZON = Option(metavar="N", help="How many rows ahead. Repeatable. By default, 1.", show_default=False)
_TARGET = Option(metavar="COL", help="The value to forecast, by default the first. The others are context.")


@stream_command
def forecast(
    job: "Job",
    horizon: Annotated[list[int] | None, _HORIZON] = None,
    target: Annotated[str | None, _TARGET] = None,
) -> None:
    """Forecast a value some rows ahead, with a 90% interval."""
    from neocort.jobs.forecast import ForecastTask

    first_named = next(iter(job.reading.values), None)
    run_job(job, ForecastTask(horizon or [1], first_named if target is None else target, report=job.report))
