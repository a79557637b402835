"""`neocort demo`: a stream with known faults, and what the detector finds in it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

from neocort.cli.streaming import Report
from neocort.cli.tables import new_table
from neocort.cli.terminal import open_terminal, printable

if TYPE_CHECKING:
    from rich.table import Table
    from rich.text import Text

    from neocort.jobs.demo import Demo

_BARS, _PLAIN_BARS = " ▁▂▃▄▅▆▇█", " ...:::##"
_STATUS_STYLES = ("dim", "cyan", "red")
_HEIGHT = 2
_MARGIN = len("week 1 ")


def demo(
    report: Report = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="Another number gives other noise.")] = 0,
) -> None:
    """See the detector at work on a generated stream with four known faults."""
    from rich.console import Console

    from neocort.jobs.demo import FAULTS, run_demo
    from neocort.tables.messages import counted

    with open_terminal():
        shown = run_demo(seed, report)
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(
        f"Six weeks of requests, {len(shown.values):,} rows. The detector is told nothing about them."
    )
    console.print("Below the series: ~ learning, - a fault that was put in, ^ an alert.\n")
    bars = _PLAIN_BARS if console.options.ascii_only else _BARS
    console.print(*_chart(shown, console.width, bars), "", _verdicts(shown), sep="\n")
    found = sum(bool(shown.alerts_of(fault)) for fault in FAULTS)
    console.print(
        f"Found {found} of {len(FAULTS)} faults, with {counted(len(shown.false_alerts), 'false alert')}."
    )
    console.print(
        printable(f"Report: {report}") if report else "Next: neocort detect your.csv --report report.html"
    )


def _chart(shown: "Demo", width: int, bars: str) -> Iterator["Text"]:
    """A week to a line. Each character stands for the highest value in its rows."""
    import numpy as np
    from rich.text import Text

    from neocort.jobs.demo import DAYS, FAULTS, ROWS_PER_DAY
    from neocort.streams.detections import LEARNING

    per_day = int(np.clip((width - _MARGIN) // 7, 1, 24))
    starts = np.arange(DAYS * per_day) * ROWS_PER_DAY // per_day
    levels = np.maximum.reduceat(shown.values, starts) / shown.values.max() * _HEIGHT * (len(bars) - 1)
    statuses = np.maximum.reduceat(shown.results.status_code, starts)
    marks = (shown.results.status_code == LEARNING).astype(int)
    for fault in FAULTS:
        marks[fault.rows] = 2
    marks = np.maximum.reduceat(np.where(shown.results.alert, 3, marks), starts)
    for week, cells in enumerate(np.split(np.arange(len(starts)), DAYS // 7), start=1):
        for line in reversed(range(_HEIGHT)):
            heights = np.clip(levels.round() - line * (len(bars) - 1), 0, len(bars) - 1).astype(int)
            drawn = ((bars[heights[cell]], _STATUS_STYLES[statuses[cell]]) for cell in cells)
            yield Text.assemble(("" if line else f"week {week}").ljust(_MARGIN), *drawn)
        styles = ("", "dim", "yellow", "bold red")
        yield Text.assemble(" " * _MARGIN, *((" ~-^"[mark], styles[mark]) for mark in marks[cells]))


def _verdicts(shown: "Demo") -> "Table":
    from neocort.jobs.demo import FAULTS, ROWS_PER_HOUR

    def when(row: int) -> str:
        return f"{shown.times[row].item():%b %d %H:%M}"

    table = new_table("Fault", "Begins", "Alert", "Cause given", figures=False)
    for fault in FAULTS:
        alerts = shown.alerts_of(fault)
        if not alerts:
            table.add_row(fault.name, when(fault.rows.start), "MISSED", "", style="red")
        for row in alerts:
            minutes = (row - fault.rows.start) * 60 // ROWS_PER_HOUR
            delay = f"after {minutes} min" if minutes else "at once"
            named = (fault.name, when(fault.rows.start)) if row == alerts[0] else ("(again)", "")
            table.add_row(*named, delay, shown.results.causes[row])
    for row in shown.false_alerts:
        table.add_row("(none)", when(row), "FALSE", shown.results.causes[row], style="red")
    return table
