import copy

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from neocort import InputError
from neocort.experiments.tasks.images import draw, read_images
from neocort.zeta import ImageClassifier, distort, line_drawings
from neocort.zeta.classifier import top_node

CLEAN, NAMES = line_drawings(each=1)
OTHERS, OTHER_NAMES = line_drawings(each=8, seed=1)
KNOWN = np.isin(OTHER_NAMES, NAMES[:8])


@pytest.fixture(scope="module")
def classifier():
    return ImageClassifier().fit(CLEAN[:8], NAMES[:8])


def test_one_drawing_of_each_class_is_enough(classifier):
    labels, chances, _ = classifier.classify(distort(OTHERS[KNOWN]))
    assert np.mean(labels == OTHER_NAMES[KNOWN]) > 0.9
    assert np.allclose(chances.sum(axis=1), 1)
    assert (classifier.classes[chances.argmax(axis=1)] == labels).all()


def test_a_class_that_it_never_learned_stands_out(classifier):
    familiarity = classifier.familiarity(OTHERS)
    assert np.mean(familiarity[KNOWN, None] > familiarity[~KNOWN]) > 0.95


def test_polarity_brightness_type_and_colour_do_not_matter(classifier):
    images, expected = OTHERS[::8], classifier.predict_proba(OTHERS[::8])
    colour = np.stack([images, images // 2, images * 0], axis=-1)
    for same in (
        255 - images,
        images > 0,
        0.6 - images / 999,
        images.tolist(),
        np.asfortranarray(images),
        colour,
    ):
        assert np.allclose(classifier.predict_proba(same), expected, atol=1e-3)
    assert (classifier.predict_proba(images[0]) == expected[:1]).all()


def test_drawings_may_be_small_or_thin_on_large_unevenly_lit_paper(classifier):
    papers = np.linspace(170, 200, 700) + np.random.default_rng(0).normal(0, 2, (8, 400, 700))
    papers[:, 300:348, 40:88] -= line_drawings(1, 48, seed=2)[0][:8] / 2
    assert (classifier.predict(list(papers)) == NAMES[:8]).all()
    assert (classifier.predict(list(line_drawings(1, 600, seed=3)[0][:8])) == NAMES[:8]).all()


def test_blank_images_and_none_at_all_work(classifier):
    assert classifier.familiarity([np.zeros((32, 32)), np.full((200, 90), 7), [[3]]]).max() < 0.4
    assert classifier.predict_proba([]).shape == classifier.predict_proba(CLEAN[:0]).shape == (0, 8)


def test_a_refit_starts_afresh_and_a_blank_class_is_learned(classifier):
    images, labels = np.array([CLEAN[9], CLEAN[9] * 0]), [7, -1]
    again = copy.deepcopy(classifier).fit(images, labels)
    assert again.predict(images).tolist() == labels
    assert (again.predict_proba(CLEAN) == ImageClassifier().fit(images, labels).predict_proba(CLEAN)).all()


def test_where_place_is_the_class_the_whole_canvas_decides():
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    images = np.zeros((60, 12, 60))
    for image, label in zip(images, labels, strict=True):
        image[3:9, rng.integers(2, 22) + 30 * label :][:, :6] = 1
    classifier = ImageClassifier().fit(images[:12], labels[:12])
    rows, columns = classifier.networks["canvas"].shape
    assert columns > 3 * rows
    assert (classifier.predict(images[24:]) == labels[24:]).all()


def test_photos_keep_light_and_dark_apart():
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    images = gaussian_filter(rng.normal(size=(60, 40, 40)), (0, 2, 2))
    images[:, 12:28, 12:28] += (labels[:, None, None] - 0.5) * 0.6
    classifier = ImageClassifier().fit(images[:10], labels[:10])
    assert max(classifier.framings, key=classifier.framings.get) == "photo"
    assert np.mean(classifier.predict(images[20:]) == labels[20:]) > 0.95


@pytest.mark.parametrize(
    ("images", "labels", "cause"),
    [
        (CLEAN[:2], ["a", "a"], "at least two classes"),
        (CLEAN[:2], [1, 2, 3], "2 images"),
        (CLEAN[:2], ["a", None], "missing"),
        (CLEAN[:2], [1.0, np.nan], "missing"),
        (CLEAN[:2].reshape(2, -1), [0, 1], r"shape \(n, height, width\)"),
        (np.full((2, 8, 8), np.inf), [0, 1], "image 0: its pixels must be finite"),
        (["a.png", "b.png"], [0, 1], "must be numbers"),
    ],
)
def test_bad_training_input_is_refused_and_changes_nothing(classifier, images, labels, cause):
    with pytest.raises(InputError, match=cause):
        classifier.fit(images, labels)
    assert classifier.classes.tolist() == NAMES[:8].tolist()


def test_an_untrained_classifier_and_a_wrong_shape_are_refused(classifier):
    with pytest.raises(InputError, match="untrained"):
        ImageClassifier().predict(CLEAN)
    for wrong in (CLEAN.reshape(16, -1), CLEAN[:, :20], CLEAN[0, 0]):
        with pytest.raises(InputError, match=r"\(n, 32, 32\) as in training"):
            classifier.predict(wrong)


def test_the_top_node_solves_ridge_regression_on_a_capped_memory():
    rng = np.random.default_rng(0)
    views, numbers = rng.random((256, 21), np.float32), rng.integers(0, 40, 256)
    views = (views / np.linalg.norm(views, axis=1, keepdims=True)).astype(np.float16).astype(np.float32)
    node = top_node.learn_top(zip(np.split(views, 4), np.split(numbers, 4), strict=True), 21, 40, 100)
    kept = node.patterns.transpose(0, 2, 1).reshape(-1, 21)
    assert len(kept) == 96
    targets = np.eye(40)[numbers[(kept[:, None] == views).all(axis=2).argmax(axis=1)]]
    weights = np.linalg.solve(node.evidence(kept).astype(float) + top_node._RIDGE * np.eye(96), targets)
    assert np.allclose(node.score(views)[0][:, :40], node.evidence(views) @ weights, atol=1e-3)


def test_it_reads_digits_from_a_few_examples(public_data):
    pool, test = read_images(public_data, "mnist_5k_10k")
    classifier = ImageClassifier(framing="ink").fit(*draw(pool, 2, 0))
    assert np.mean(classifier.predict(test.images[:500]) == test.labels[:500]) > 0.75


def test_views_that_all_but_coincide_share_their_classes_evenly():
    generator = np.random.default_rng(0)
    views = (1 + generator.normal(0, 1e-3, (3, 40)))[generator.integers(3, size=1024)]
    views = (views / np.linalg.norm(views, axis=1, keepdims=True)).astype(np.float32)
    node = top_node.learn_top([(views, generator.integers(2, size=1024))], 40, 2, 1024)
    assert np.allclose(node.score(views)[0][:, :2], 0.5, atol=0.1)
