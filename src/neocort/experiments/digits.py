"""Read handwritten digits with Zeta 1: USPS, and MNIST from 10 and 100 images a class."""

from pathlib import Path

import numpy as np

from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.images import Examples, draw, read_images
from neocort.experiments.tasks.zeta import node_charts
from neocort.plots.experiment import Picture, Tiles
from neocort.zeta import ImageClassifier

DATA = (
    "the folder must hold usps.npz and mnist_5k_10k.npz, with the arrays images, labels and split (1 for a "
    "test image), made from the USPS digits in github.com/cran/ElemStatLearn and from MNIST"
)

_MISTAKES_SHOWN = 10


def run(data: Path) -> Outcome:
    """The standard split of USPS, and few-shot MNIST on its 10,000 test digits."""
    pool, test = read_images(data, "mnist_5k_10k")
    return read(
        {
            "USPS": (*read_images(data, "usps"), None),
            "MNIST from 10 a class": (draw(pool, 10, 0), test, None),
            "MNIST from 100 a class": (draw(pool, 100, 0), test, 0.977),
        }
    )


def read(tasks: dict[str, tuple[Examples, Examples, float | None]]) -> Outcome:
    """Score each task, which is its training and test examples and the published accuracy."""
    figures, mistakes, captions = [], {}, {}
    charts: list[Picture] = []
    for name, (training, test, published) in tasks.items():
        classifier = ImageClassifier().fit(*training)
        answers = classifier.predict(test.images)
        figures.append(Figure(name, float(np.mean(answers == test.labels)), published, ".1%"))
        wrong = np.flatnonzero(answers != test.labels)[:_MISTAKES_SHOWN]
        mistakes[name] = list(test.images[wrong])
        captions[name] = [f"{test.labels[row]} as {answers[row]}" for row in wrong]
        charts = charts or node_charts(next(iter(classifier.networks.values())))
    charts.append(Tiles("The first mistakes", mistakes, captions=captions))
    source = "the Recursive Cortical Network."
    return Outcome(source, figures, charts, ["ImageClassifier with its default settings and seed 0."])
