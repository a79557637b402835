import json

import numpy as np
import pytest

from neocort import InputError
from neocort.experiments import digits, find_experiment, modalities, pictures, priming, transfer
from neocort.experiments.tasks.images import Examples, draw, read_images
from neocort.zeta import distort, line_drawings

CLEAN = Examples(line_drawings(each=1)[0][:5], np.arange(5))
DISTORTED = Examples(distort(np.repeat(CLEAN.images, 12, axis=0), 1.3), np.repeat(CLEAN.labels, 12))


def measured(name, outcome):
    return [
        figure["measured"]
        for figure in json.loads(json.dumps(outcome.as_data(find_experiment(name))))["figures"]
    ]


def test_shuffling_time_costs_accuracy_on_pictures():
    timed, shuffled, strict, _ = measured("pictures", pictures.compare(CLEAN, DISTORTED))
    assert timed > shuffled
    assert min(timed, strict) > 0.75


def test_digits_scores_each_task():
    assert measured("digits", digits.read({"Drawings": (CLEAN, DISTORTED, None)}))[0] > 0.85


def test_priming_settles_blends_but_not_clear_drawings():
    primed, alone, clear = measured("priming", priming.run(classes=3))
    assert min(primed, clear) > 0.8 > 0.5 >= alone


def test_levels_trained_on_other_classes_serve_as_well():
    own, borrowed, _ = measured("transfer", transfer.run(tests=10))
    assert min(own, borrowed) > 0.9


def test_motions_and_voices_are_told_apart():
    motions, voices = measured("modalities", modalities.run(clips=4))
    assert motions > 0.4
    assert voices > 0.6


def test_image_sets_are_split_and_drawn_from(tmp_path):
    np.savez(tmp_path / "set.npz", **DISTORTED._asdict(), split=np.arange(60) % 3 == 0)
    training, test = read_images(tmp_path, "set")
    assert (len(training.images), len(test.images)) == (40, 20)
    assert np.bincount(draw(training, 2, 0).labels).tolist() == [2] * 5
    with pytest.raises(InputError, match="labels48"):
        read_images(tmp_path, "set", "labels48")
