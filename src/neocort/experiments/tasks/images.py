"""The public sets of small images that experiments read from `--data`."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Bytes, Integers
from neocort.core.errors import InputError


class Examples(NamedTuple):
    """Images of shape (n, height, width), with ink as 255, and the number of each one's class."""

    images: Bytes
    labels: Integers

    def select(self, rows: NDArray[Any]) -> "Examples":
        """Some of them, by a mask or by number."""
        return Examples(self.images[rows], self.labels[rows])


def read_images(data: Path, name: str, labels: str = "labels") -> tuple[Examples, Examples]:
    """The training and the test examples in `NAME.npz`, which lies in `data` or in its folder `images`."""
    path = (data / "images" if (data / "images").is_dir() else data) / f"{name}.npz"
    with path.open("rb") as file:
        try:
            with np.load(file) as arrays:
                every, testing = Examples(arrays["images"], arrays[labels].astype(int)), arrays["split"] == 1
            return every.select(~testing), every.select(testing)
        except Exception as error:  # damage surfaces from zipfile and NumPy as many unrelated types
            raise InputError(f"{path} must hold the arrays images, {labels} and split: {error}") from None


def draw(examples: Examples, each: int, seed: int) -> Examples:
    """A random choice of `each` examples of every class."""
    order = np.random.default_rng(seed).permutation(len(examples.labels))
    rows = [order[examples.labels[order] == label][:each] for label in np.unique(examples.labels)]
    return examples.select(np.concatenate(rows))
