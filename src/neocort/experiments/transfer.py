"""Train the lower levels of Zeta 1 on half of the classes, and let them serve the other half."""

import numpy as np

from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.images import Examples
from neocort.experiments.tasks.zeta import ZETA_SOURCE, accuracy, node_charts
from neocort.plots.experiment import Picture, Tiles
from neocort.zeta import ImageClassifier, distort, line_drawings


def run(*, tests: int = 60) -> Outcome:
    """The top node learns eight new classes from one drawing each, over levels of three kinds."""
    images, names = line_drawings(each=tests + 1)
    labels = np.unique(names, return_inverse=True)[1]
    new, first = labels % 2 == 1, np.arange(len(labels)) % (tests + 1) == 0
    taught = Examples(images, labels).select(new & first)
    test = Examples(distort(images[new & ~first]), labels[new & ~first])
    others = images[~new & first]
    borrowed = ImageClassifier().fit(*taught, watch=others)
    figures = [
        Figure(label, accuracy(classifier, test), form=".1%")
        for label, classifier in {
            "Levels trained on the same classes": ImageClassifier().fit(*taught),
            "Levels trained on the other classes": borrowed,
            "The same with the frames shuffled": ImageClassifier(shuffled=True).fit(*taught, watch=others),
        }.items()
    ]
    rows = {
        "The levels watch": list(others),
        "The top node learns": list(taught.images),
        "It is tested on": list(test.images[::tests]),
    }
    charts: list[Picture] = [Tiles("The drawings", rows), *node_charts(borrowed.networks["ink"])]
    notes = [f"Accuracy among eight classes, on {len(test.labels)} new drawings, each distorted."]
    return Outcome(ZETA_SOURCE, figures, charts, notes)
