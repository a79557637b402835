import json
import math
import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neocort.core.errors import InputError
from neocort.streams.evaluation import PROFILES, Labels, evaluate

TWO_WINDOWS = Labels.from_windows(1000, [(300, 310), (600, 619)])


def sigmoid(x):
    return 2 / (1 + math.exp(5 * x)) - 1


def figures_for(rows, labels=TWO_WINDOWS):
    return evaluate({"s": (np.isin(np.arange(labels.rows), rows), labels)}).overall


@pytest.mark.parametrize(
    ("alerts", "scores"),
    [
        pytest.param([], (0, 0, 0), id="silence"),
        pytest.param([300, 600], (100, 100, 100), id="perfection"),
        pytest.param([149, 300, 305, 310], (50, 50, 50), id="probation and later alerts count nothing"),
        pytest.param([150], (-11 / 4, -22 / 4, -11 / 6), id="a false alert before any window"),
        pytest.param([341], (-11 / 4, -22 / 4, -11 / 6), id="a false alert long after one"),
        pytest.param([315], np.array([11 / 4, 22 / 4, 11 / 6]) * sigmoid(0.5), id="one just after"),
        pytest.param([610], 100 * (sigmoid(-0.5) / sigmoid(-1) + np.array([1, 1, 2])) / [4, 4, 6], id="late"),
    ],
)
def test_nab_rules(alerts, scores):
    assert [each.score for each in figures_for(alerts).nab.values()] == pytest.approx(scores)


def test_event_figures():
    labels = Labels.from_windows(1000, [(10, 20), (200, 249), (300, 349), (400, 449), (500, 549)])
    figures = figures_for([15, 201, 202, 302, 350, 409, 900], labels)
    assert (figures.windows, figures.found, figures.false_alerts) == (4, 3, 2)
    assert (figures.precision, figures.recall) == (0.6, 0.75)
    assert (figures.median_delay, figures.mean_delay) == (2, 4)


def test_a_stream_without_windows_has_no_score_but_costs_the_whole():
    alerts = np.isin(np.arange(1000), [300, 600])
    result = evaluate({"faulty": (alerts, TWO_WINDOWS), "sound": (alerts, Labels.from_windows(1000, []))})
    assert result.streams["sound"].nab["standard"].score is None
    assert (result.streams["sound"].precision, result.streams["sound"].recall) == (0, None)
    assert result.overall.nab["standard"].score == pytest.approx(100 - 22 / 4)
    assert result.thresholds is None


def test_flags_are_widened_and_joined_and_delay_runs_from_the_onset():
    flags = np.zeros(1200)
    flags[[300, 330, 1199]] = flags[500:700] = 1
    labels = Labels.from_flags(flags)
    assert labels.windows == ((285, 345, 300), (485, 699, 500), (1184, 1199, 1199))
    assert figures_for([490], labels).mean_delay == -10
    assert Labels.from_flags(flags, widen=False).windows[1:3] == ((330, 330, 330), (500, 699, 500))


@given(st.lists(st.sampled_from([0.1, 0.3, 0.5, 0.7, 0.9, np.nan]), min_size=59, max_size=59))
def test_the_threshold_found_is_the_best_of_all(drawn):
    scores, labels = np.array([*drawn, 0.2]), Labels.from_windows(60, [(5, 12), (30, 30), (40, 45)])
    result = evaluate({"s": (scores, labels)})
    trials = [
        evaluate({"s": (scores >= level, labels)}).overall for level in (0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1)
    ]
    for name in PROFILES:
        assert result.overall.nab[name].score == pytest.approx(max(each.nab[name].score for each in trials))


def test_silence_wins_when_every_threshold_loses():
    scores = np.full(1000, 0.9)
    scores[300:620] = 0.1
    result = evaluate({"s": (scores, TWO_WINDOWS)})
    assert result.thresholds == dict.fromkeys(PROFILES)
    assert result.overall.nab["standard"].score == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Labels.from_windows(10, [(5, 10)]), "not a range of rows 0 to 9"),
        (lambda: Labels.from_windows(10, [(5, 4)]), "not a range"),
        (lambda: Labels.from_windows(10, [(1, 5), (5, 6)]), "overlaps"),
        (lambda: Labels.from_windows(10, [], skip=-1), "skip"),
        (lambda: Labels.from_flags([0, 2]), "0 or 1"),
        (lambda: evaluate({"pump": (np.zeros(999), TWO_WINDOWS)}), "pump.*999 rows.*1,000"),
        (lambda: evaluate({"pump": ([0.5], Labels.from_flags([0]))}), "no threshold"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.fixture
def reference(public_data):
    script = public_data.parent / "tools" / "score.py"
    if not script.is_file():
        pytest.skip("the reference scorer is not beside the public data")
    return runpy.run_path(str(script))


@pytest.mark.parametrize("corpus", ["nab", "cloud", "spacecraft", "servers"])
@pytest.mark.parametrize("as_alerts", [True, False])
def test_agrees_with_the_reference_scorer(public_data, reference, corpus, as_alerts):
    random, streams, files = np.random.default_rng(0), {}, []
    for name, truth in json.loads((public_data / corpus / "windows.json").read_text()).items():
        scores = random.normal(size=truth["rows"])
        for first, last in truth["windows"]:
            scores[first : last + 1] += 0.7
        scores = (scores > 3).astype(float) if as_alerts else scores.round(2)
        streams[name] = scores, Labels.from_windows(truth["rows"], truth["windows"], truth["skip"])
        files.append((scores, truth["windows"], truth["skip"]))
    figures = evaluate(streams).overall
    assert reference["score"](files) == {
        name: {
            "score": round(each.score, 2),
            "found": f"{each.found}/{figures.windows}",
            "false_alarms": each.false_alerts,
        }
        for name, each in figures.nab.items()
    }


def test_widens_flags_as_the_reference_does(reference):
    random = np.random.default_rng(0)
    for rows in range(20, 3000, 37):
        flags = np.convolve(random.random(rows) < 0.004, np.ones(random.integers(1, 20)), "same") > 0
        labels = Labels.from_flags(flags)
        assert [list(window[:2]) for window in labels.windows] == reference["windows_from_labels"](flags)
        assert labels.skip == reference["probation"](rows)
