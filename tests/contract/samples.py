"""What `stored` holds: how each sample was made, and how it is used to see that it still does the same.

Later releases must open these, so only public names appear here.
"""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

import neocort
from neocort import SDR, Detector, Fleet, Forecaster, SDRBatch, encoders, leabra, plots, recurrent, zeta
from neocort.adapters import river, sklearn
from neocort.streams import Classic
from tests.contract.case import all_cases

CASES = all_cases()
ROWS_LEARNED = 400


class Sample(NamedTuple):
    make: Callable  # () -> the thing to store
    use: Callable  # (that thing) -> outputs that `plain` can take


def plain(value):
    """Outputs as JSON data."""
    if isinstance(value, SDR):
        return [value.size, value.sparse.tolist()]
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, dict):
        return plain(list(value.items()))
    if isinstance(value, list | tuple | range | SDRBatch):
        return list(map(plain, value))
    return float(f"{value:.6g}") if isinstance(value, float) else value


def trained(name):
    case = CASES[name]
    model = case.make()
    case.run(model, case.rows()[:ROWS_LEARNED])
    return model


def continued(name):
    return Sample(
        partial(trained, name), lambda model: CASES[name].run(model, CASES[name].rows()[ROWS_LEARNED:])
    )


def readings(rows):
    values, times = zip(*CASES["detector"].rows()[rows], strict=True)
    return np.concatenate(values), np.array(times)


def fleet_of(model, learned):
    """Two keys, one text and one tuple, whose streams differ in scale."""

    def run(fleet, rows):
        values, times = readings(rows)
        keys = ["web-1", ("db", 2)] * len(times)
        columns = fleet.run(np.outer(values, [1, 50]).ravel(), np.repeat(times, 2), keys=keys).columns()
        return {name: cells for name, cells in columns.items() if name not in ("expected", "lower", "upper")}

    def make():
        fleet = Fleet(model())
        run(fleet, slice(learned))
        return fleet

    return Sample(make, lambda fleet: (fleet.keys, run(fleet, slice(learned, None))))


MODELS = {name: continued(name) for name in CASES} | {
    "fleet of detectors": fleet_of(partial(Detector, seed=3), ROWS_LEARNED),
    "fleet of forecasters": fleet_of(partial(Forecaster, seed=3), 40),
    "likelihood under numpy 2.0": continued("likelihood"),
}


def encoding(make, values):
    def used():
        encoder = make()
        encoder.encode(values)  # which fills what it caches
        return encoder

    return Sample(used, lambda encoder: (encoder.size, encoder.encode(values)))


def showing(make, names):
    """A result, and its public attributes."""
    return Sample(make, lambda result: {name: getattr(result, name) for name in names.split()})


def several(**samples):
    return Sample(
        lambda: {name: sample.make() for name, sample in samples.items()},
        lambda things: {name: samples[name].use(thing) for name, thing in things.items()},
    )


def every_encoder():
    fields = {
        "scalar": encoders.ScalarEncoder(0, 10, size=40, active=5, periodic=True),
        "random": encoders.RandomScalarEncoder(0.5, seed=3),
        "log": encoders.LogEncoder(1, 1000),
        "delta": encoders.DeltaEncoder(encoders.ScalarEncoder(-5, 5)),
        "category": encoders.CategoryEncoder(["on", 2]),
        "date": encoders.DateEncoder(day_of_week=5, weekend=3, season=7),
        "point": encoders.CoordinateEncoder(),
        "place": encoders.GeospatialEncoder(),
        "text": encoders.SimHashEncoder(weights={"disk": 3}),
    }
    return encoders.CompositeEncoder(fields)


TABLE = dict.fromkeys(("scalar", "random", "log", "delta"), (1.5, 4.0)) | {
    "category": ["on", "other"],
    "date": np.array(["2024-03-01T05:00", "2024-08-04T19:30"], "datetime64[us]"),
    "point": [(3, 4), (50, -2)],
    "place": [(51.5, -0.12), (-33.9, 151.2)],
    "text": ["disk full", "user logged in"],
}
BITS = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [1, 1, 0, 0], [0, 0, 1, 1]])
STEPS = np.eye(2)[[[0, 1, 1, 0], [1, 0, 0, 1], [1, 1, 1, 0]]]
PICTURES = np.array(CASES["image classifier"].rows()[:6])
VERDICT = "score alert raw status cause"


def after(name, call):
    """Makes the result of a call on a trained model, which is also given its next rows."""
    return lambda: call(trained(name), CASES[name].rows()[ROWS_LEARNED:][:5])


def feed(estimator, rows):
    """A River estimator's answer before each row that it learns."""
    answers = []
    for value in readings(rows)[0].tolist():
        if isinstance(estimator, river.Detector):
            answers.append(estimator.score_one({"load": value}))
            estimator.learn_one({"load": value})
        else:
            answers.append(estimator.forecast(1 if rows.start is None else 2))
            estimator.learn_one(value)
    return answers


def river_sample(kind, learned):
    def make():
        estimator = kind(seed=3)
        feed(estimator, slice(learned))
        return estimator

    return Sample(make, lambda estimator: feed(estimator, slice(learned, None)))


def add_rows(add):
    add(
        values=[1.0, 9.0, 2.0], score=[0.0, 0.75, 0.25], alert=[0, 1, 0], status=[1, 2, 1], causes={1: "high"}
    )


def detection_report():
    report = plots.DetectionReport("Web servers")
    add_rows(partial(report.add, "web-1", fields=["load"]))
    report.streams["web-1"].describe()  # so that some rows are absorbed, and the next still wait
    add_rows(report.streams["web-1"].add)
    return report


def describe_record(report):
    add_rows(report.streams["web-1"].add)
    return [report.title, *map(report.streams["web-1"].describe().get, ("rows", "peak", "incidents"))]


def network():
    return recurrent.RecurrentNet(2, 3, 2, seed=3)


PICKLES = {
    **{name: MODELS[name] for name in ("hopfield", "leabra network", "zeta node")},
    "fleet of detectors": fleet_of(partial(Detector, seed=3), 40),
    "encoders": encoding(every_encoder, TABLE),
    "sdrs": Sample(lambda: (SDR(9, [1, 7]), SDRBatch.of(BITS, 4)), tuple),
    "parameters": Sample(
        lambda: (
            Classic(0, 9),
            zeta.Level(2),
            leabra.Layer("seen", 4),
            leabra.Logistic(),
            leabra.Projection("seen", "hidden"),
        ),
        lambda each: list(map(dataclasses.astuple, each)),
    ),
    "errors": Sample(lambda: neocort.InputError("no such field"), lambda error: error.args),
    "results": several(
        detection=showing(after("detector", lambda model, rows: model.step(*rows[0])), VERDICT),
        detections=showing(lambda: trained("detector").run(*readings(slice(795, 815))), VERDICT),
        forecasts=Sample(lambda: Forecaster((1, 3)).run(*readings(slice(30))), lambda many: many.columns()),
        predictions=Sample(after("sequence model", lambda model, rows: model.run(rows, top=2)), tuple),
        ranking=Sample(after("classifier", lambda model, rows: model.run(*zip(*rows, strict=True))), tuple),
        segment=Sample(lambda: trained("memory").segments()[0], tuple),
        prediction=Sample(lambda: trained("region").predict(2), list),
        route=Sample(lambda: trained("agent").route(2, 5), list),
        looks=Sample(after("eye", lambda model, rows: model.look(rows)), tuple),
        verdicts=Sample(after("image classifier", lambda model, rows: model.classify(rows)), tuple),
        trials=showing(lambda: trained("leabra network").test(BITS, BITS), "sse cycles act_m act_p"),
        history=showing(lambda: trained("leabra network").fit(BITS, BITS, 2).history, "curve mistakes"),
        settling=showing(lambda: trained("leabra network").trace(BITS[0])[0], "act potential"),
        automaton=showing(lambda: recurrent.extract_automaton(network(), STEPS), "alphabet transitions"),
    ),
    "detection report": Sample(detection_report, describe_record),
    "river detector": river_sample(river.Detector, ROWS_LEARNED),
    "river forecaster": river_sample(river.Forecaster, 40),
    "sklearn": several(
        pooler=Sample(lambda: sklearn.SpatialPooler(20, 3).fit(BITS), lambda fitted: fitted.transform(BITS)),
        leabra=Sample(
            lambda: sklearn.LeabraClassifier((6,)).fit(BITS, list("aabb")),
            lambda fitted: (fitted.predict(BITS), fitted.predict_proba(BITS)),
        ),
        images=Sample(
            lambda: sklearn.ImageClassifier(settings={"framing": "canvas", "max_patterns": 32}).fit(
                PICTURES[:2], list("ab")
            ),
            lambda fitted: (fitted.predict(PICTURES), fitted.predict_proba(PICTURES)),
        ),
    ),
}
