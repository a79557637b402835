"""Learn 48 classes of line drawings with Zeta 1, name distorted ones, and see what shuffling time costs."""

from pathlib import Path

import numpy as np

from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.images import Examples, read_images
from neocort.experiments.tasks.zeta import ZETA_SOURCE, accuracy, node_charts
from neocort.plots.experiment import Picture, Tiles
from neocort.zeta import ImageClassifier, Level, Network, sweeps

DATA = (
    "the folder must hold pictures48_clean.npz and pictures3_distorted.npz, with the arrays images, labels, "
    "labels48 and split (1 for a test image), made from the Pictures drawings in "
    "github.com/numenta/nupic-legacy and their distortions in github.com/kikoval/pyHTM"
)

_SHOWN = 10


def run(data: Path) -> Outcome:
    """Train on the clean drawings, and test on the distorted ones."""
    return compare(
        read_images(data, "pictures48_clean")[0], read_images(data, "pictures3_distorted", "labels48")[1]
    )


def compare(clean: Examples, distorted: Examples) -> Outcome:
    """The classifier in real and in shuffled time, and the source's strict tree with its feedback."""
    timed, shuffled = (
        accuracy(ImageClassifier(shuffled=each).fit(*clean), distorted) for each in (False, True)
    )
    network = Network().fit(*clean)
    figures = [
        Figure("ImageClassifier", timed, form=".1%"),
        Figure("The same with the movies' frames shuffled", shuffled, form=".1%"),
        Figure("The strict tree of 8x8, 4x4 and 1 nodes", accuracy(network, distorted), form=".1%"),
        Figure("Clean drawings whose unlabelled top group is mostly their class", _purity(clean), form=".1%"),
    ]
    notes = [
        f"Trained on {len(clean.labels):,} drawings and tested on {len(distorted.labels):,}, with seed 0.",
        "For the last figure, the top node groups by time like any other, with as many groups as classes.",
    ]
    return Outcome(ZETA_SOURCE, figures, [*node_charts(network), *_feedback(network, clean)], notes)


def _purity(clean: Examples) -> float:
    """How well the groups of a top node that sees no labels match the classes."""
    top = Level(None, patterns=20_000, groups=len(np.unique(clean.labels)) + 1, lags=4)
    network = Network(levels=(*Network().levels, top))
    network.watch(each for image in clean.images for each in sweeps(image, reach=4)[::2])
    groups = network.messages(clean.images)[-1].argmax(axis=-1).ravel()
    return sum(int(np.bincount(clean.labels[groups == group]).max()) for group in set(groups)) / len(groups)


def _feedback(network: Network, clean: Examples) -> list[Picture]:
    rows = np.linspace(0, len(clean.labels) - 1, _SHOWN).astype(int)
    images, hidden = clean.images[rows], clean.images[rows].astype(float)
    noisy = np.where(np.random.default_rng(0).random(images.shape) < 0.04, 255 - images, images)
    hidden[:, 16:, 16:] = np.nan
    feedback = {
        "Drawing": images,
        "With noise": noisy,
        "Cleaned": network.reconstruct(noisy),
        "A quarter hidden": np.nan_to_num(hidden, nan=60),
        "Completed": network.reconstruct(hidden),
        "Its class, imagined": np.array([network.imagine(label) for label in clean.labels[rows]]),
    }
    film = sweeps(images[1])[0]
    frames = {"Seen": film[6:8], "Predicted": network.foresee(film[:8], 6), "What came": film[8:14]}
    return [
        Tiles(title, {name: list(row.round()) for name, row in tiles.items()}, span=(0, 255))
        for title, tiles in (("Feedback", feedback), ("The next frames", frames))
    ]
