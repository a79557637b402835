import numpy as np

from neocort.experiments import find_experiment, planning, temporal_pooling, two_regions
from neocort.experiments.tasks.images import read_images
from neocort.motor import Eye


def figures(name, folder):
    experiment = find_experiment(name)
    outcome = experiment.run(folder)
    assert outcome.as_data(experiment)["charts"]
    return [figure.measured for figure in outcome.figures]


def test_temporal_pooling(monkeypatch, tmp_path):
    for name, value in {"SEEDS": (0,), "_SEQUENCES": 2, "_LENGTH": 6}.items():
        monkeypatch.setattr(temporal_pooling, name, value)
    cells, columns, new, *apart = figures("temporal-pooling", tmp_path)
    assert max(cells, columns) <= 0.5 < 0.9 < new
    assert apart == [1, 1, 0]


def test_two_regions(monkeypatch, tmp_path):
    for name, value in {"SEEDS": (0,), "TRAINING": 100, "TESTS": 30}.items():
        monkeypatch.setattr(two_regions, name, value)
    two, without_feedback, one, groups, slowing = figures("two-regions", tmp_path)
    assert max(without_feedback, one) < 0.5 < 0.95 < two
    assert groups == 10
    assert 5 < slowing < 7


def test_planning(monkeypatch, tmp_path):
    for name, value in {"SEEDS": (0,), "STEPS": (20_000,), "EPISODES": 50}.items():
        monkeypatch.setattr(planning, name, value)
    success, taxi, lake, cliff = figures("planning", tmp_path)
    assert (success, cliff) == (1, -13)
    assert taxi > 7
    assert lake > 0.4


def test_saccades_on_generated_images(tmp_path):
    """Each class is a blot at a place of its own, so no four fixed places find them all."""
    labels, images = np.arange(160) % 8, np.zeros((160, 16, 16), np.uint8)
    for label in range(8):
        images[labels == label, label // 4 * 8 : label // 4 * 8 + 4, label % 4 * 4 : label % 4 * 4 + 4] = 255
    images[labels < 4, 12:] = 255
    np.savez(tmp_path / "usps.npz", images=images, labels=labels, split=np.arange(160) >= 120)
    saccades, fixed, random = figures("saccades", tmp_path)
    assert saccades == 1 > max(fixed, random)


def test_four_glimpses_of_usps(public_data):
    training, test = read_images(public_data, "usps")
    assert np.mean(Eye().fit(*training).predict(test.images[::4]) == test.labels[::4]) > 0.9
