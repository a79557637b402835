"""`neocort detect`: a score and an alert for each row."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Exit, Option

from neocort.cli.streaming import Sensitivity, panel_option, run_job, stream_command

if TYPE_CHECKING:
    from neocort.jobs.job import Job

_ALERTS_ONLY = Option("--alerts-only", help="Write only the rows where an incident starts.")
_FAIL_ON_ALERT = Option("--fail-on-alert", help="Exit 1 after an alert. Live input ends at its next pause.")
_RECOVERIES = Option("--recoveries", help="Also tell of each recovery, as a cause on the row that shows it.")
_INCIDENTS = Option(metavar="FILE", help="Also write a table with one row for each incident.")
_CONTROLS = "Controls (none is required; repeat one for several fields, days or spans)"
_DIRECTION = panel_option(_CONTROLS, "[COL=]up|down", "Alert only on a rise, or only on a fall.")
_MIN_CHANGE = panel_option(_CONTROLS, "[COL=]X", "The least departure that alerts, in the column's unit.")
_KIND = panel_option(_CONTROLS, "[COL=]gauge|counter", "A level, or a running total whose rate is watched.")
_TIMEZONE = panel_option(_CONTROLS, "ZONE", "Whose clock the days follow, such as Europe/Berlin.")
_HOLIDAYS = panel_option(_CONTROLS, "CODE|DATE", "A country, such as DE or DE-BY, or dates.")
_IGNORE_SPAN = panel_option(_CONTROLS, "START/END", "Neither alert nor learn in this time, or on this day.")


@stream_command
def detect(
    job: "Job",
    sensitivity: Sensitivity = 1.0,
    alerts_only: Annotated[bool, _ALERTS_ONLY] = False,
    recoveries: Annotated[bool, _RECOVERIES] = False,
    fail_on_alert: Annotated[bool, _FAIL_ON_ALERT] = False,
    incidents: Annotated[Path | None, _INCIDENTS] = None,
    direction: Annotated[list[str] | None, _DIRECTION] = None,
    min_change: Annotated[list[str] | None, _MIN_CHANGE] = None,
    kind: Annotated[list[str] | None, _KIND] = None,
    timezone: Annotated[str | None, _TIMEZONE] = None,
    holidays: Annotated[list[str] | None, _HOLIDAYS] = None,
    ignore_span: Annotated[list[str] | None, _IGNORE_SPAN] = None,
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
