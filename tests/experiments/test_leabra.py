"""Leabra's experiments, each with few seeds."""

import numpy as np

from neocort.experiments import (
    association,
    combinatorial,
    expectation,
    family_trees,
    generec,
    lines,
    self_organising,
)
from neocort.experiments.tasks import family


def measured(outcome):
    return {figure.label: figure.measured for figure in outcome.figures}


def test_association():
    outcome = association.run(seeds=2)
    found = measured(outcome)
    for rule, counts in {"CPCA": [2, 0, 0], "1% Hebb": [2, 2, 0], "delta": [2, 2, 0]}.items():
        assert [found[f"Seeds of 2 that solve {task}: {rule}"] for task in association.TASKS] == counts
    assert found["Impossible, with 8 hidden units: 1% Hebb"] == 2
    assert found["Claim: 50% Hebb probably fails, whatever the task"] == "does not hold"
    printed = [[0, 0, 0.94, 0.94], [0, 0.21, 1, 0.21]]
    np.testing.assert_allclose(association.printed_weights(2), printed, atol=0.01)


def test_self_organising():
    found = measured(self_organising.run(seeds=2))
    assert found["Lines of 10 that have a unit of their own, on average"] >= 9
    assert found["Lines found without inhibition"] == 0
    assert found["Mean distance of a weight from P(input | unit)"] < 0.01


def test_generec():
    found = measured(generec.run(seeds=2, epochs=150))
    assert found["The least of those cosines"] > 0.99
    assert found["Claim: CHL keeps symmetric weights symmetric"] == "holds"
    assert found["Claim: CHL draws unequal weights together, by itself"] == "does not hold"
    assert found["shifter, chl: median epochs (2 of 2 solved)"] < 100


def test_lines():
    found = measured(lines.run(seeds=2))
    assert found["Errors in 10 new pairs: 5% Hebb"] < found["Errors in 10 new pairs: No Hebb"] - 2


def test_combinatorial():
    found = measured(combinatorial.run(seeds=2, epochs=8))
    assert found["Trained pictures wrong: backprop"] < found["New pictures wrong: backprop"]


def test_the_family_trees_have_hintons_cases():
    (x, y), facts = family.cases(), set(family.facts())
    assert (len(facts), x["agent"].shape, x["relation"].shape, y.shape) == (
        112,
        (104, 24),
        (104, 12),
        (104, 24),
    )
    assert {("Colin", "aunt", "Jennifer"), ("Colin", "aunt", "Margaret"), ("Lucia", "son", "Alfonso")} < facts


def test_family_trees():
    curves = family_trees.run(seeds=2, sizes=(60,), epochs=8).charts[0].series
    assert all(curve.y[-1] < 0.75 * curve.y[0] for curve in curves)


def test_expectation():
    found = measured(expectation.run(seeds=2, rounds=25))
    foreseen = [share for label, share in found.items() if label.endswith("foreseen")]
    assert len(foreseen) == 4
    assert min(foreseen) > 0.6
