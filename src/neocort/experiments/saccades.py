"""Read a digit in four glimpses, by looking where the plausible classes' predictions differ most."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Floats
from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.images import Examples, read_images
from neocort.motor import Eye
from neocort.plots.experiment import Picture, Plot, Series, Tiles

DATA = (
    "the folder must hold usps.npz, with the arrays images, labels and split (1 for a test image), made from "
    "the USPS digits in github.com/cran/ElemStatLearn"
)

_HELD_OUT = 7  # one training image in this many chooses the fixed order
_SHOWN = 10


def accuracies(eye: Eye, examples: Examples, paths: ArrayLike | None = None) -> Floats:
    """The share named rightly after each glimpse."""
    named = eye.classes[eye.look(examples.images, paths).beliefs.argmax(axis=2)]
    return np.asarray((named == examples.labels[:, None]).mean(axis=0))


def best_fixed_order(training: Examples) -> list[int]:
    """Add again and again the position that does best on held-out training images."""
    held = np.arange(len(training.labels)) % _HELD_OUT == 0
    eye, order = Eye().fit(*training.select(~held)), list[int]()
    examples = training.select(held)
    for _ in range(eye.glimpses):
        free = [position for position in range(len(eye.positions)) if position not in order]
        order.append(max(free, key=lambda position: accuracies(eye, examples, [*order, position])[-1]))
    return order


def run(data: Path) -> Outcome:
    """Compare the default eye's own saccades with a fixed order and a random one."""
    training, test = read_images(data, "usps")
    eye = Eye().fit(*training)
    lots = np.random.default_rng(0).random((len(test.labels), len(eye.positions)))
    curves = {
        "Saccades": accuracies(eye, test),
        "Best fixed order": accuracies(eye, test, best_fixed_order(training)),
        "Random order": accuracies(eye, test, lots.argsort(axis=1)[:, : eye.glimpses]),
    }
    figures = [
        Figure(f"{name}: right after four glimpses", each[-1], form=".1%") for name, each in curves.items()
    ]
    series = [
        Series(name, [str(turn + 1) for turn in range(len(each))], each) for name, each in curves.items()
    ]
    charts = [_paths(eye, test), Plot("Accuracy by glimpse", "Glimpses", "Accuracy", series, y_format=".0%")]
    notes = [
        "USPS's standard split. A glimpse sees 4 x 4 pixels at one of 16 positions: four see a quarter.",
        "The fixed order is found greedily on held-out training images. All three use the same memory.",
    ]
    source = "prediction put to action, after Hawkins and George 2007, who give no figures."
    return Outcome(source, figures, charts, notes)


def _paths(eye: Eye, test: Examples) -> Picture:
    images = test.images[np.unique(test.labels, return_index=True)[1][:_SHOWN]]
    looks, glimpsed = eye.look(images), np.zeros(images.shape)
    corners = eye.positions[looks.paths]
    for seen, image, path in zip(glimpsed, images, corners, strict=True):
        for top, left in path:
            window = np.s_[top : top + eye.fovea, left : left + eye.fovea]
            seen[window] = 40 + image[window] * (215 / 255)  # so that blank paper shows as seen
    verdicts = [f"{eye.classes[belief.argmax()]}: {belief.max():.0%}" for belief in looks.beliefs[:, -1]]
    return Tiles(
        "The eye's path over the first test image of each class",
        {"Path": list(images), "Seen": list(glimpsed)},
        paths={"Path": list(corners + (eye.fovea - 1) / 2)},
        captions={"Seen": verdicts},
    )
