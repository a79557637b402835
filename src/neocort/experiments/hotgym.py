"""Forecast a gym's hourly power use one and five hours ahead, as NuPIC's first tutorial does."""

from pathlib import Path

from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.forecasting import Readings, Trial, read_series

DATA = (
    "the folder must hold gymdata.csv (or the same as hotgym.csv), from py/htm/examples in "
    "github.com/htm-community/htm.core"
)

HORIZONS = (1, 5)

_PEER_ERRORS = (7.94, 8.95)
_WEEK = 168


def readings(data: Path) -> Readings:
    """The series."""
    return read_series(data, ["hotgym.csv", "gymdata.csv"], 2 * _WEEK)


def run(data: Path) -> Outcome:
    """Run the default forecaster, and its temporal memory alone, scoring every row."""
    series, figures = readings(data), []
    for horizon, published in zip(HORIZONS, _PEER_ERRORS, strict=True):
        whole, alone = Trial.of(series, horizon), Trial.of(series, horizon, parts=("memory",))
        figures += [
            Figure(f"RMSE {horizon} h ahead", whole.rmse(), published, ".2f"),
            Figure(f"RMSE {horizon} h ahead, HTM alone", alone.rmse(), published, ".2f"),
            Figure(f"RMSE {horizon} h ahead of the last value", whole.rmse(last_value=True), form=".2f"),
            Figure(f"Outcomes inside the 90% interval {horizon} h ahead", whole.inside(), form=".1%"),
        ]
    rows = len(series.values)
    charts = [
        whole.chart("The last two weeks, five hours ahead", "Power", range(rows - 2 * _WEEK, rows)),
        whole.weekly_errors(alone, "Power", _WEEK),
    ]
    notes = ["Every row is scored, the first ones too, when the model has learned nothing."]
    return Outcome("what the hot gym example of htm.core prints.", figures, charts, notes)
