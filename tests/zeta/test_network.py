import copy
from itertools import product

import numpy as np
import pytest

from neocort import InputError, ParameterError
from neocort.zeta import Level, Network, distort, line_drawings, movie, sweeps

IMAGES, NAMES = (each[:6] for each in line_drawings(each=1))


@pytest.fixture(scope="module")
def network():
    return Network().fit(IMAGES, NAMES, views=20)


def test_messages_and_beliefs_equal_brute_force_on_a_tiny_tree():
    """Four bottom nodes of one pixel, two above them and the top: every joint state is enumerated."""
    rng = np.random.default_rng(0)
    levels = (
        Level(1, patterns=4, groups=3, sigma=0.6, floor=0),
        Level((1, 2), patterns=9, groups=4, floor=0),
    )
    tree = Network((1, 4), levels, summing=True, tremor=0).watch(rng.integers(0, 4, (6, 30, 1, 4)))
    examples, labels = rng.integers(0, 4, (12, 1, 4)), np.arange(12) % 3 // 2
    bottom, middle, top = tree.teach(examples, labels).nodes
    image = np.array([[0.4, np.nan, 2.9, 1.2]])
    evidence = np.exp(-(np.nan_to_num((image.T / 3 - bottom.patterns.T) / 0.6) ** 2))
    lows, highs = bottom.membership, middle.membership
    below_middle, below_top = middle.patterns.astype(int), top.patterns.astype(int)
    joint = np.zeros((2, len(below_top), *[len(below_middle)] * 2, 4, 4, 4, 4))
    for pattern, label, count in tree.state.class_counts:
        for pair in product(range(len(below_middle)), repeat=2):
            chance = count * highs[below_top[pattern], pair].prod()
            leaves = lows[below_middle[list(pair)].ravel()] * evidence
            joint[label, pattern, *pair] = chance * np.einsum("a,b,c,d", *leaves)
    joint /= joint.sum()
    marginals = [np.einsum(joint, range(8), [axis]) for axis in range(8)]
    assert np.allclose(tree.predict_proba([image])[0], marginals[0], atol=1e-5)
    for found, exact in zip(
        tree.beliefs(image), (marginals[4:], marginals[2:4], marginals[1:2]), strict=True
    ):
        assert np.allclose(found, exact, atol=1e-5)


def test_it_names_distorted_drawings(network):
    assert np.mean(network.predict(distort(np.repeat(IMAGES, 10, axis=0), 0.5)) == np.repeat(NAMES, 10)) > 0.9


def test_feedback_cleans_noise(network):
    noisy = np.where(np.random.default_rng(0).random(IMAGES.shape) < 0.04, 255 - IMAGES, IMAGES)
    assert np.abs(network.reconstruct(noisy) - IMAGES).mean() < 0.4 * np.abs(noisy - 1.0 * IMAGES).mean()


def test_feedback_completes_a_hidden_part_and_imagines_each_class(network):
    hidden = IMAGES.astype(float)
    hidden[:, 16:, 16:] = np.nan
    assert np.abs(network.reconstruct(hidden) - IMAGES)[:, 16:, 16:].mean() < 0.5 * IMAGES[:, 16:, 16:].mean()
    assert network.predict([network.imagine(name) for name in NAMES]).tolist() == NAMES.tolist()
    with pytest.raises(InputError, match="'zebra' is not among"):
        network.imagine("zebra")


@pytest.mark.parametrize("way", range(4))
def test_it_predicts_the_next_frames_whichever_way_a_drawing_moves(network, way):
    film = sweeps(IMAGES[2], reach=3)[way]
    assert (
        np.abs(network.foresee(film[:4], steps=3) - film[4:]).mean()
        < 0.25 * np.abs(film[3] - film[4:]).mean()
    )


def test_earlier_frames_settle_a_blend_until_a_reset(network):
    network, blend = copy.deepcopy(network), IMAGES[:2].mean(axis=0)
    alone = network.step(blend)
    for before in (0, 1):
        network.reset()
        assert network.run([*[IMAGES[before]] * 3, blend])[-1].argmax() == before
    network.reset()
    assert (network.step(blend) == alone).all()


def test_any_layout_works_and_its_last_fields_end_at_the_edge():
    rng = np.random.default_rng(0)
    levels = (Level((2, 3), (1, 3), patterns=20, groups=5, distance=0.5), Level(2, 1, patterns=30, groups=6))
    frames = rng.random((8, 5, 10, 2))
    tree = Network((5, 10, 2), levels).watch([frames])
    assert tree.layout == [(4, 4), (3, 3), (1, 1)]
    assert [each.shape for each in tree.messages(frames)] == [(8, 4, 4, 5), (8, 3, 3, 6)]
    assert tree.reconstruct(frames).all()
    assert max(len(node.patterns) for node in tree.nodes) <= 30
    with pytest.raises(InputError, match="no classes yet"):
        tree.predict(frames)


def test_mistakes_get_clear_errors(network):
    with pytest.raises(InputError, match="untrained"):
        Network().predict(IMAGES)
    with pytest.raises(InputError, match=r"shape \(32, 32\)"):
        network.predict(np.zeros((2, 16, 16)))
    with pytest.raises(InputError, match="two classes"):
        network.fit(IMAGES, ["same"] * 6)
    with pytest.raises(ParameterError, match="does not fit"):
        Network((3, 3))


def test_movies_shift_scale_and_turn():
    image = np.zeros((9, 9))
    image[4, 6] = 1
    ends = [movie(image, 3, **change)[-1] for change in ({"shift": (2, -1)}, {"scale": 2}, {"turn": 90})]
    assert [divmod(int(end.argmax()), 9) for end in ends] == [(6, 5), (4, 8), (2, 4)]
    assert movie(image, 3, shift=(0, 1))[1, 4, 6:8].tolist() == [0.5, 0.5]
    assert [divmod(int(each[-1].argmax()), 9) for each in sweeps(image, 2)] == [
        (4, 8),
        (4, 4),
        (6, 6),
        (2, 6),
    ]
