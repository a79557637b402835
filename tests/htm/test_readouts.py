import numpy as np
import polars as pl
import pytest

from neocort import SDR, InputError, ParameterError
from neocort.htm import Classifier, Predictor


def codes(count, size=300, active=15):
    generator = np.random.default_rng(0)
    return [SDR.random(size, active, generator) for _ in range(count)]


def test_the_classifier_is_softmax_regression():
    sdrs, labels = codes(400), [row * 7 % 50 for row in range(400)]
    weights, known, expected = np.zeros((300, 50)), [], []

    def softmax(sdr):
        scores = np.exp(weights[sdr.sparse, : len(known)].sum(axis=0))
        return scores / (scores.sum() or 1)

    for sdr, label in zip(sdrs, labels, strict=True):
        expected.append(dict(zip(known, softmax(sdr), strict=True)))
        known += [label] * (label not in known)
        weights[sdr.sparse, : len(known)] += 3 / 15 * (np.equal(known, label) - softmax(sdr))

    ranking = Classifier(300, rate=3).run(sdrs, labels, top=50)
    for names, chances, wanted in zip(*ranking, expected, strict=True):
        assert dict(zip(names[: len(wanted)], chances, strict=False)) == pytest.approx(wanted, rel=1e-4)
        assert (np.diff(chances) <= 0).all()


def test_probabilities_follow_frequencies():
    classifier, (sdr,) = Classifier(300, rate=0.05), codes(1)
    classifier.run([sdr] * 2000, ["rain", "sun", "sun", "sun"] * 500)
    assert classifier.step(sdr) == pytest.approx({"sun": 0.75, "rain": 0.25}, abs=0.03)


def test_without_a_label_nothing_is_learned():
    classifier, (sdr,) = Classifier(300), codes(1)
    assert classifier.step(sdr) == {}
    classifier.run([sdr] * 2, ["a", "b"])
    before = classifier.step(sdr)
    classifier.run([sdr] * 2, [None, np.nan])
    assert classifier.step(sdr) == before


def test_at_the_cap_stale_labels_go_and_current_ones_keep_their_weights():
    classifier, (steady, *others) = Classifier(300, max_labels=8), codes(201)
    classifier.run(others[:3], ["x", "y", "z"])
    for number, sdr in enumerate(others):
        classifier.run([steady, sdr], ["steady", number])
    assert len(classifier.labels) <= 8
    assert {"steady", 199} <= set(classifier.labels)
    assert classifier.step(steady)["steady"] > 0.9


def test_each_horizon_forecasts_its_own_row():
    labels = list(range(40)) * 12
    found = Predictor(300, (1, 3, 7)).run(codes(40) * 12, labels).labels[-50:-10, :, 0]
    assert found.T.tolist() == [labels[-50 + ahead : -10 + ahead] for ahead in (1, 3, 7)]


def test_no_forecast_uses_a_later_row():
    sdrs, labels = codes(100), [row % 6 for row in range(100)]
    whole, cut = (Predictor(300, (1, 5)).run(sdrs[:rows], labels[:rows], top=3) for rows in (100, 40))
    assert np.array_equal(whole.probabilities[:40], cut.probabilities)


def test_a_reset_or_learning_off_links_nothing():
    one, other = codes(2)
    predictor = Predictor(300)
    for _ in range(5):
        predictor.step(one, "a")
        predictor.reset()
        predictor.step(other, "b")
        predictor.step(one, "new", learn=False)
        predictor.reset()
    assert predictor.step(one) == {1: {"a": 0.5, "b": 0.5}}


def test_labels_come_from_arrays_and_series_as_plain_values():
    for labels in (np.array(["a", "b"]), pl.Series(["a", "b"]), iter([np.str_("a"), "b"])):
        classifier = Classifier(300)
        classifier.run(codes(2), labels)
        assert repr(classifier.labels) == "('a', 'b')"


@pytest.mark.parametrize("horizons", [0, (1, -2), (), (3, 3), (1.5,)])
def test_impossible_horizons_are_refused(horizons):
    with pytest.raises(ParameterError, match="horizons"):
        Predictor(300, horizons)


def test_mismatched_input_is_named():
    with pytest.raises(InputError, match="1 labels for 2 SDRs"):
        Classifier(300).run(codes(2), ["a"])
    with pytest.raises(InputError, match="must have size 200"):
        Classifier(200).step(codes(1)[0], "a")
