import pickle
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from river import anomaly, checks, evaluate, metrics, preprocessing

import neocort
from neocort.adapters import river as adapters
from neocort.adapters.river import Detector, Forecaster

START = datetime(2024, 3, 1)
TIMES = pd.date_range(START, periods=120, freq="h", unit="us")
LOAD = np.round(50 + 10 * np.sin(np.arange(120) / 4), 2)


def stream(rows, fields="ab"):
    """Noisy waves, whose every hundredth row from 400 is a growing spike."""
    generator = np.random.default_rng(0)
    for row in range(rows):
        is_fault = row >= 400 and row % 100 == 0
        values = np.sin(row / 5) + generator.normal(0, 0.05, len(fields)) + is_fault * row / 30
        yield dict(zip(fields, values.tolist(), strict=True)), is_fault


def test_the_detector_passes_rivers_checks(monkeypatch):
    """River would download its data set for anomaly detectors, so they run on a generated one."""
    monkeypatch.setattr(checks, "_yield_datasets", lambda model, scale=1: [stream(30 * scale, "abcd")])
    for check in checks.yield_checks(Detector()):
        if check.__name__ != "check_roc_auc":  # which needs a longer stream
            check(Detector())
    checks.anomaly.check_roc_auc(Detector(), stream(700))


def test_the_forecaster_passes_rivers_checks():
    checks.check_estimator(Forecaster())


def test_scores_are_the_detectors_own_whatever_else_is_scored(monkeypatch):
    monkeypatch.setattr(adapters, "_CHECKPOINT_ROWS", 70)
    adapter, own = Detector(seed=2), neocort.Detector(seed=2)
    for row, (x, _) in enumerate(stream(520)):
        time = START + timedelta(hours=row)
        if row % 100 == 0:
            adapter.score_one({"a": 99.0, "new": 1.0})
            with pytest.raises(neocort.InputError, match="real numbers"):
                adapter.learn_one({"a": 1.0, "new": "text"})
        if row == 333:
            adapter.score_one({"a": 99.0})
            adapter = pickle.loads(pickle.dumps(adapter))
        expected = own.step(x, time)
        if row % 2 == 0:
            assert adapter.detect_one({"when": time} | x) == expected
        adapter.learn_one(x | {"when": time})


def test_a_feature_that_comes_later_is_watched():
    adapter = Detector()
    for row, (x, _) in enumerate(stream(399)):
        adapter.learn_one(x if row > 5 else {"a": x["a"]})
    assert adapter.detect_one({"a": np.sin(399 / 5), "b": 50.0}).cause.startswith("b: ")


def test_the_detector_works_in_a_pipeline_and_a_filter():
    model = preprocessing.MaxAbsScaler() | anomaly.ThresholdFilter(Detector(), threshold=0.5)
    for x, _ in stream(399):
        model.learn_one(x)
    assert model.score_one({"a": 30.0, "b": 30.0}) > 0.5


def test_forecasts_are_the_forecasters_own_whenever_the_horizon_is_first_asked_for():
    rows = [(x, START + timedelta(hours=row)) for row, (x, _) in enumerate(stream(200))]
    own = neocort.Forecaster((1, 2, 3)).run([[x["a"], x["b"]] for x, _ in rows], [time for _, time in rows])
    adapter = Forecaster()
    assert np.isnan(adapter.forecast(2)).all()
    for row, (x, time) in enumerate(rows):
        adapter.learn_one(x["a"], {"b": x["b"], "time": time})
        if row in (120, 199):
            assert adapter.forecast(3) == own.point[row].tolist()


def test_river_evaluates_the_forecaster():
    series = [({}, x["a"]) for x, _ in stream(399)]
    errors = evaluate.evaluate(series, Forecaster(), metrics.MAE(), horizon=2)
    assert max(errors.get()) < 0.2


@pytest.mark.parametrize("times", [TIMES.as_unit("s").astype(int), TIMES.astype(str)])
def test_a_river_feature_may_be_a_written_time(times):
    model, points = Forecaster(), []
    for value, time in zip(LOAD, times, strict=True):
        model.learn_one(value, pd.Series({"timestamp": time}))
        points += model.forecast(1)
    assert points == neocort.Forecaster().run(LOAD, TIMES.to_numpy()).point[:, 0].tolist()


def test_controls_reach_the_detector_and_scoring_leaves_no_incident():
    adapter = Detector(direction={"load": "up"}, ignore_spans="2024-03-02").clone()
    for row in range(600):
        adapter.learn_one({"load": 50 + row % 10, **({"late": 1.0} if row > 500 else {})})
    assert not adapter.detect_one({"load": -500}).alert
    assert not adapter.detect_one({"load": 500, "time": "2024-03-02T00:30:00+09:00"}).alert
    first, again = (adapter.detect_one({"load": load}).incidents for load in (500, 600))
    assert [each.number for each in first] == [each.number for each in again] != []
