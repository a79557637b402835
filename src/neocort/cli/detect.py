"""`neocort detect`: a score and an alert for each row."""

from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from neocort.cli.streaming import Sensitivity, run_job, stream_command

if TYPE_CHECKING:
    from neocort.jobs.job import Job

_ALERTS_ONLY = Option("--alerts-only", help="Write only the rows where an incident starts.")
_FAIL_ON_ALERT = Option("--fail-on-alert", help="Exit 1 after an alert. Live input ends at its next pause.")


@stream_command
def detect(
    job: "Job",
    sensitivity: Sensitivity = 1.0,
    alerts_only: Annotated[bool, _ALERTS_ONLY] = False,
    fail_on_alert: Annotated[bool, _FAIL_ON_ALERT] = False,
) -> None:
    """Find anomalies: a score, an alert, a status and a cause for each row."""
    from neocort.jobs.detect import DetectionTask

    task = DetectionTask(sensitivity, alerts_only=alerts_only, until_alert=fail_on_alert, report=job.report)
    run_job(job, task)
    if fail_on_alert and task.alerts + task.recalled_alerts:
        raise Exit(1)
