"""Zeta 1: the image classifier's accuracy, its speed beside scikit-learn's SVC, and that of its parts."""

from importlib.util import find_spec

import numpy as np

from benchmarks.common import each, timed
from neocort import zeta
from neocort.experiments.tasks.images import draw, read_images
from neocort.experiments.tasks.zeta import accuracy
from neocort.zeta.movies import shifted

SEEDS = range(3)


def _mean_accuracy(training, test, **settings):
    """`training` gives the examples for a seed."""
    return np.mean(
        [accuracy(zeta.ImageClassifier(seed, **settings).fit(*training(seed)), test) for seed in SEEDS]
    )


def pictures(data):
    clean, distorted = (
        read_images(data, "pictures48_clean")[0],
        read_images(data, "pictures3_distorted", "labels48")[1],
    )
    real, shuffled = (_mean_accuracy(lambda _: clean, distorted, shuffled=way) for way in (False, True))
    yield "Pictures", f"{real:.1%}", "80%"
    yield (
        "With the frames shuffled",
        f"{shuffled:.1%}: {100 * (real - shuffled):.1f} points lower",
        "15 points lower",
    )


def digits(data):
    training, test = read_images(data, "usps")
    yield "USPS", f"{_mean_accuracy(lambda _: training, test):.1%}", "97%"
    pool, test = read_images(data, "mnist_5k_10k")
    for count, target in ((10, "93%"), (100, "97.7%")):
        found = _mean_accuracy(lambda seed, count=count: draw(pool, count, seed), test)
        yield f"MNIST from {count} a class", f"{found:.1%}", target


def beside_svc(data):
    """SVC learns each digit as it is, and moved one pixel up, down, left and right."""
    training, test = read_images(data, "usps")
    zeta.ImageClassifier().fit(*draw(training, 1, 0)).predict(test.images[:1])
    ours = _race(zeta.ImageClassifier(), *training, *test)
    if find_spec("sklearn") is None:
        peer = ["scikit-learn is not importable"] * len(ours)
    else:
        from sklearn.svm import SVC

        moves = [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)]
        copies = np.concatenate([shifted(training.images, *move) for move in moves]).reshape(-1, 256) / 255
        found = _race(
            SVC(),
            copies,
            np.tile(training.labels, len(moves)),
            test.images.reshape(-1, 256) / 255,
            test.labels,
        )
        peer = [f"SVC {figure}" for figure in found]
    work = ("Train on USPS", "Classify 2,007 digits", "Classify one digit", "Accuracy")
    for name, own, theirs in zip(work, ours, peer, strict=True):
        yield name, f"{own}; {theirs}", "faster" if name in work[:2] else ""


def _race(model, examples, labels, tests, answers):
    training, _ = timed(model.fit, examples, labels)
    testing, found = timed(model.predict, tests)
    single, _ = timed(each, model.predict, [(tests[row : row + 1],) for row in range(200)])
    return (
        f"{training:.1f} s",
        f"{testing:.2f} s",
        f"{single / 200 * 1e3:.2f} ms",
        f"{np.mean(found == answers):.1%}",
    )


def parts():
    rng = np.random.default_rng(0)
    walk, vectors = np.cumsum(rng.integers(-3, 4, 1_000_000)) % 5000, rng.integers(0, 2, (200_000, 8))
    graph, node = zeta.MarkovGraph(5000, lags=2), zeta.Node(8)
    images, names = zeta.line_drawings()
    zeta.Network().fit(images[::64], names[::64], views=2).reconstruct(images[0])
    fitting, network = timed(zeta.Network().fit, images, names)
    yield "Network.fit, 128 drawings", f"{fitting:.2f} s", ""
    for name, work, rows in [
        ("MarkovGraph.run", graph.run, walk),
        ("MarkovGraph.step", lambda rows: list(map(graph.step, rows)), walk[:20_000].tolist()),
        ("Node.run, 256 patterns of 8", node.run, vectors),
        ("Node.step", lambda rows: list(map(node.step, rows)), vectors[:20_000]),
        ("Node.infer", node.infer, vectors),
        ("Network.predict", network.predict, images),
        ("Network.run", network.run, images),
        ("Network.reconstruct", network.reconstruct, images),
    ]:
        yield name, f"{timed(work, rows)[0] / len(rows) * 1e6:,.2f} µs a row", ""
    yield "Grouping 5,000 patterns", f"{timed(graph.groups, 100)[0] * 1e3:.0f} ms", ""
