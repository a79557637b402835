"""The forecaster's figures."""

import contextlib
import io
from importlib import import_module
from pathlib import Path

import numpy as np

from benchmarks.common import Figures, apart, timed
from neocort import Forecaster
from neocort.experiments import hotgym, taxi
from neocort.experiments.tasks.forecasting import Readings, Trial, read_series
from neocort.streams.forecasting.kernel import PARTS

_INSIDE = "87 to 93%"
_GENERATED_ROWS = 4000


def taxi_figures(data: Path) -> Figures:
    """Taxi passengers five rows ahead."""
    whole, alone = taxi.trial(data), taxi.trial(data, parts=("memory",))
    return [
        ("Taxi MAPE", f"{whole.mape():.4f}", "at most 0.050"),
        ("Taxi MAPE, HTM alone", f"{alone.mape():.4f}", "at most 0.075"),
        ("Taxi NLL", f"{taxi.negative_log_likelihood(whole):.3f}", "at most 0.90"),
        ("Perturbed taxi MAPE", f"{taxi.trial(data, perturbed=True).mape():.4f}", "at most 0.055"),
        ("Taxi: inside the 90% interval", f"{whole.inside():.1%}", _INSIDE),
    ]


def hot_gym_figures(data: Path) -> Figures:
    """The gym's power use, over all rows."""
    series, rows = hotgym.readings(data), []
    for horizon, target in zip(hotgym.HORIZONS, (4.8, 6.2), strict=True):
        trial = Trial.of(series, horizon)
        rows += [
            (f"Hot gym RMSE, {horizon} ahead", f"{trial.rmse():.2f}", f"at most {target}"),
            (f"Hot gym, {horizon} ahead: inside the 90% interval", f"{trial.inside():.1%}", _INSIDE),
        ]
    return rows


def beside_the_last_value(data: Path) -> Figures:
    """The mean error on each real NAB series, five rows ahead from row 600, over the last value's."""
    paths = sorted(data.glob("nab/data/real*/*.csv"))
    trials = [Trial.of(read_series(path.parent, [path.name]), 5, 600) for path in paths]
    ratios = [trial.mape() / trial.mape(last_value=True) for trial in trials]
    shares = [trial.inside() for trial in trials]
    worst = f"{max(ratios):.3f} ({paths[np.argmax(ratios)].stem})"
    return [
        (f"Error over the last value's, worst of {len(paths)} NAB series", worst, "at most 1.1"),
        ("The same, median", f"{np.median(ratios):.3f}", ""),
        ("NAB: inside the 90% interval", f"{min(shares):.1%} to {max(shares):.1%}", ""),
    ]


def beside_the_peer(data: Path, repeats: int = 5) -> Figures:
    """Time and memory on the hot gym at both horizons, beside htm.core's own example, run as it is."""
    series = hotgym.readings(data)

    def forecast() -> Forecaster:
        forecaster = Forecaster(hotgym.HORIZONS)
        forecaster.run(series.values, series.times).columns()
        return forecaster

    forecaster = forecast()  # which may compile
    ours, theirs = np.median([timed(forecast)[0] for _ in range(repeats)]), apart(_peer_seconds)
    speed = f"{ours / len(series.values) * 1e6:.0f} µs a row; "
    if theirs is None:
        speed += "htm.core's example is not installed, so there is no ratio"
    else:
        speed += (
            f"{theirs / ours:.0f} times faster than htm.core's {theirs / len(series.values) * 1e6:,.0f} µs"
        )
    return [
        ("Hot gym, speed", speed, "20 times faster"),
        ("Hot gym, the model's arrays", f"{forecaster.nbytes / 1e6:.1f} MB", "at most 8 MB"),
    ]


def what_each_part_adds(data: Path) -> Figures:
    """The error on each task with all parts, with each left out, and with the memory alone."""
    tasks = {
        "taxi MAPE": lambda parts: f"{taxi.trial(data, parts=parts).mape():.4f}",
        "taxi NLL": lambda parts: f"{taxi.negative_log_likelihood(taxi.trial(data, parts=parts)):.3f}",
        "hot gym RMSE": lambda parts: f"{Trial.of(hotgym.readings(data), 5, parts=parts).rmse():.2f}",
    }
    for name, (values, horizon) in _generated().items():
        tasks[name] = lambda parts, values=values, horizon=horizon: _mean_error(values, horizon, parts)
    choices = {"All parts": PARTS, "Memory alone": ("memory",)}
    choices |= {f"Without {left}": tuple(part for part in PARTS if part != left) for left in PARTS}
    return [
        (label, "; ".join(f"{name} {measure(parts)}" for name, measure in tasks.items()), "")
        for label, parts in choices.items()
    ]


def _peer_seconds() -> float | None:
    try:
        example = import_module("htm.examples.hotgym")
    except ImportError:
        return None
    with contextlib.redirect_stdout(io.StringIO()):
        return timed(example.main, verbose=False)[0]


def _generated() -> dict[str, tuple[np.ndarray, int]]:
    """Series and their horizons. Where there is noise, a perfect forecast has a mean error of 0.80."""
    noise, driver = np.random.default_rng(2000).normal(size=(2, _GENERATED_ROWS))
    chaos, swaying = [0.3], [0.0, 0.0]
    for push in noise[2:]:
        swaying.append(1.6 * swaying[-1] - 0.8 * swaying[-2] + push)
    while len(chaos) < _GENERATED_ROWS:
        chaos.append(3.9 * chaos[-1] * (1 - chaos[-1]))
    return {
        "logistic map": (np.array(chaos), 1),
        "autoregression": (np.array(swaying), 1),
        "led by a field": (np.column_stack((3 * np.roll(driver, 7) + noise, driver)), 5),
    }


def _mean_error(values: np.ndarray, horizon: int, parts: tuple[str, ...]) -> str:
    return f"{Trial.of(Readings(values, None), horizon, _GENERATED_ROWS // 2, parts).errors().mean():.3f}"
