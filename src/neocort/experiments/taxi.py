"""Forecast New York's taxi passengers 2.5 hours ahead, and again after their habits change."""

from pathlib import Path

import numpy as np

from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.forecasting import Trial, read_series

DATA = (
    "the folder must hold nyc_taxi.csv and nyc_taxi_perturb.csv, from "
    "projects/sequence_prediction/continuous_sequence/data in github.com/numenta/htmresearch"
)

HORIZON = 5
START = 10_000
CHANGE = 13_152

_WEEK = 336
_BUCKETS = 22
_BUCKET_WIDTH = 40_000 / (_BUCKETS - 1)


def trial(data: Path, perturbed: bool = False, **settings: tuple[str, ...]) -> Trial:
    """One run on the plain or the perturbed series, scored as in the paper."""
    name, start = ("nyc_taxi_perturb.csv", CHANGE) if perturbed else ("nyc_taxi.csv", START)
    return Trial.of(read_series(data, [name], CHANGE + _WEEK), HORIZON, start, **settings)


def negative_log_likelihood(scored: Trial) -> float:
    """The mean of -ln p, where p is the chance given to the outcome's bucket and at least 0.01."""
    buckets = np.rint(np.roll(scored.values, -HORIZON) / _BUCKET_WIDTH).clip(0, _BUCKETS - 1)[:, None]
    below, above = (scored.forecasts.chance_below((buckets + side) * _BUCKET_WIDTH) for side in (-0.5, 0.5))
    chances = np.where(buckets == _BUCKETS - 1, 1, above) - np.where(buckets == 0, 0, below)
    return float(-np.nanmean(np.log(np.maximum(chances[scored.start : -HORIZON], 0.01))))


def run(data: Path) -> Outcome:
    """Run the default forecaster, and its temporal memory alone, on both series."""
    whole, changed = trial(data), trial(data, perturbed=True)
    alone, changed_alone = (trial(data, perturbed, parts=("memory",)) for perturbed in (False, True))
    figures = [
        Figure("MAPE", whole.mape(), 0.081, ".4f"),
        Figure("MAPE, HTM alone", alone.mape(), 0.081, ".4f"),
        Figure("MAPE of the last value", whole.mape(last_value=True), form=".4f"),
        Figure("Negative log likelihood", negative_log_likelihood(whole), 1.52, ".3f"),
        Figure("Negative log likelihood, HTM alone", negative_log_likelihood(alone), 1.52, ".3f"),
        Figure("MAPE after the change", changed.mape(), 0.098, ".4f"),
        Figure("MAPE after the change, HTM alone", changed_alone.mape(), 0.098, ".4f"),
        Figure("Outcomes inside the 90% interval", whole.inside(), form=".1%"),
    ]
    charts = [
        changed.chart("The week after the change", "Passengers", range(CHANGE, CHANGE + _WEEK)),
        whole.weekly_errors(alone, "Passengers", _WEEK),
    ]
    notes = [
        f"A row is half an hour. Scoring starts at row {START:,}, and after the change at {CHANGE:,}.",
        "MAPE is the sum of the errors over the sum of the values.",
        "The likelihood is that of the outcome's bucket, one of 22, and counts as at least 0.01.",
        "HTM alone is the forecaster's temporal memory and readout, whose encoding differs from the paper's.",
    ]
    return Outcome("the HTM of Cui, Ahmad and Hawkins 2016.", figures, charts, notes)
