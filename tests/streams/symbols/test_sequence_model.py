import copy

import numpy as np
import pytest

from neocort import InputError, SequenceModel

SMALL = {"columns": 400, "cells_per_column": 16}


def taught(*tunes, times=30, **settings):
    model = SequenceModel(**settings)
    for tune in tunes * times:
        model.run(tune.split())
        model.reset()
    return model


def after(model, opening):
    model.reset()
    model.run(opening.split(), learn=False)
    return model.predict()


def test_equally_common_continuations_get_a_half_each():
    model = taught("F C E A", "F C F A")
    assert [after(model, "F C")[note] for note in "EF"] == pytest.approx([0.5, 0.5], abs=0.03)
    assert after(model, "F C F")["A"] > 0.98


def test_probabilities_are_true_in_a_random_stream_without_resets():
    tunes = np.random.default_rng(0).choice(["FCEA", "FCFA"], 1500, p=[0.75, 0.25])
    result = SequenceModel().run(list("".join(tunes)))
    chances = np.exp2(-result.surprise).reshape(-1, 4)[500:]
    assert chances[tunes[500:] == "FCEA", 2].mean() == pytest.approx(0.75, abs=0.04)
    assert result.surprise[2000:].mean() < 0.811 / 4 + 0.03  # the source's entropy


def test_surprise_is_that_of_the_probability_given_before():
    symbols = np.random.default_rng(1).zipf(1.3, 1500).tolist()
    result = SequenceModel(**SMALL).run(symbols, top=400)
    assert (result.probabilities.sum(axis=1) < 1 + 1e-5).all()
    for row in range(1, len(symbols)):
        chances = dict(zip(result.symbols[row - 1], result.probabilities[row - 1].tolist(), strict=True))
        expected = chances.get(symbols[row], 1 - sum(chances.values()))
        assert 2 ** -result.surprise[row] == pytest.approx(expected, rel=1e-3, abs=1e-5)


def test_context_reaches_further_than_there_are_layers():
    middle = " ".join("abcdefghijkl")
    model = taught(f"x {middle} X", f"y {middle} Y")
    assert [after(model, f"{first} {middle}")[first.upper()] for first in "xy"] == pytest.approx(
        [1, 1], abs=0.1
    )


def test_a_cycle_with_no_resets_is_learned_for_good():
    cycle = ["x", *"abcdefgh", "X", "y", *"abcdefgh", "Y"]
    assert SequenceModel().run(cycle * 150).surprise[-1000:].max() < 0.2


def test_context_reaches_across_a_random_branch():
    draws = np.random.default_rng(0).integers(2, size=(300, 2))
    symbols = [s for first, way in draws for s in ("xy"[first], *"abc", "pq"[way], *"def", "XY"[first], ".")]
    assert SequenceModel().run(symbols).surprise[8::10][-100:].mean() < 0.25


def test_a_new_context_falls_back_on_the_longest_known_one():
    model = taught("a b c", "x b y")
    assert after(model, "y c never a b")["c"] > 0.95
    assert after(model, "never b")["c"] == pytest.approx(0.5, abs=0.05)


def test_a_continuation_that_stops_is_soon_replaced():
    model = taught("I am a boy", times=500)
    for _ in range(8):
        model.run(["I", "am", "a", "girl"])
        model.reset()
    assert after(model, "I am a")["girl"] > 0.8


def test_generating_continues_the_sequence_and_changes_nothing():
    model = taught("1 2 3 4 5 4 3 2 1", "1 2 9")
    model.run(["1", "2", "3"])
    untouched = copy.deepcopy(model)
    assert model.generate(6) == list("454321")
    later = list("4591235")
    assert model.run(later).surprise.tolist() == untouched.run(later).surprise.tolist()
    assert SequenceModel().generate(3) == []


def test_seeded_generation_draws_by_probability():
    model = taught("a b", "a b", "a b", "a c")
    model.step("a")
    drawn = [model.generate(1, seed=seed)[0] for seed in range(300)]
    assert drawn.count("c") / 300 == pytest.approx(0.25, abs=0.07)
    assert model.generate(20, seed=1) == model.generate(20, seed=1)


def test_missing_symbols_are_passed_over():
    whole = SequenceModel().run(["a", "b"] * 5).surprise
    gapped = SequenceModel().run(["a", None, np.nan, "b"] * 5).surprise.reshape(-1, 4)
    assert gapped[:, [0, 3]].ravel().tolist() == whole.tolist()
    assert not gapped[:, 1:3].any()


def test_with_learning_off_nothing_is_learned():
    model = taught("a b")
    before = after(model, "a")
    assert model.run(["a", "new"] * 20, learn=False).surprise[1::2].min() > 8
    assert (after(model, "a"), model.symbols) == (before, ("a", "b"))


def test_endless_new_symbols_stay_within_the_cap_and_it_goes_on_learning():
    model, sizes = SequenceModel(max_symbols=200, **SMALL), []
    for part in range(5):
        model.run([s for n in range(1500) for s in ("open", "file", f"{part}.{n}")], top=0)
        sizes.append(model.nbytes)
    assert max(sizes) == sizes[1] < 10e6
    assert len(model.symbols) <= 200
    assert after(model, "open")["file"] > 0.99
    assert model.run(list("xyz") * 20).surprise[-3:].max() < 0.1


def test_predictions_come_from_the_cells():
    model = taught("x a b c d X", "y a b c d Y")
    model.kill_cells(0.3)
    assert after(model, "x a b c d")["X"] > 0.9
    model.kill_cells(1)
    assert after(model, "x a b c d")["a"] == pytest.approx(1 / 6, abs=0.01)


def test_no_prediction_uses_a_later_row():
    symbols = np.random.default_rng(2).integers(6, size=400)
    whole, cut = (SequenceModel(**SMALL).run(symbols[:rows], top=3) for rows in (400, 150))
    assert all(np.array_equal(a[:150], b) for a, b in zip(whole, cut, strict=True))


@pytest.mark.parametrize(
    ("symbols", "cause"),
    [("a b", "not one string"), (5, "flat sequence"), (["a", {}], "row 1"), (np.ones((2, 2)), "not list")],
)
def test_bad_symbols_are_named(symbols, cause):
    with pytest.raises(InputError, match=cause):
        SequenceModel(**SMALL).run(symbols)
