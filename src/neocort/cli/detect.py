"""`neocort detect`: a score and an alert for each row."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Exit, Option

from neocort.cli.controls import Direction, Holidays, IgnoreSpan, Kind, MinChange, Timezone
from neocort.cli.streaming import Sensitivity, run_job, stream_command

if TYPE_CHECKING:
    from neocort.jobs.job import Job

_ALERTS_ONLY = Option("--alerts-only", help="Write only the rows where an incident starts.")
_FAIL_ON_ALERT = Option("--fail-on-alert", help="Exit 1 after an alert. Live input ends at its next pause.")
_RECOVERIES = Option("--recoveries", help="Also tell of each recovery, as a cause on the row that shows it.")
_INCIDENTS = Option(metavar="FILE", help="Also write a table with one row for each incident.")


@stream_command
def detect(
    job: "Job",
    sensitivity: Sensitivity = 1.0,
    alerts_only: Annotated[bool, _ALERTS_ONLY] = False,
    recoveries: Annotated[bool, _RECOVERIES] = False,
    fail_on_alert: Annotated[bool, _FAIL_ON_ALERT] = False,
    incidents: Annotated[Path | None, _INCIDENTS] = None,
    direction: Direction = None,
    min_change: MinChange = None,
    kind: Kind = None,
    timezone: Timezone = None,
    holidays: Holidays = None,
    ignore_span: IgnoreSpan = None,
) -> None:
    """Find anomalies: a score, an alert, a status, a cause and the expected value for each row."""
    from neocort.jobs.detect import DetectionTask
    from neocort.jobs.detection.controls import Controls

    if incidents == Path("-"):
        raise BadParameter("standard output has the rows; name a file", param_hint="--incidents")
    controls = Controls(
        direction or (), min_change or (), kind or (), timezone, holidays or (), ignore_span or ()
    )
    task = DetectionTask(
        sensitivity,
        controls=controls,
        alerts_only=alerts_only,
        recoveries=recoveries,
        until_alert=fail_on_alert,
        report=job.report,
    )
    run_job(replace(job, incidents=incidents), task)
    if fail_on_alert and task.alerts + task.recalled_alerts:
        raise Exit(1)
