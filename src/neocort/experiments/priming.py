"""Show a Zeta 1 network a blend of two drawings, and let the frames before it settle which it sees."""

from itertools import combinations

import numpy as np

from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.zeta import ZETA_SOURCE
from neocort.plots.experiment import Picture, Plot, Series, Tiles
from neocort.zeta import Network, line_drawings, movie

_FRAMES = 4
_MIXTURES = np.linspace(0, 1, 21)


def run(*, classes: int = 12) -> Outcome:
    """Every pair of drawings is blended, and follows each of the two gliding into place."""
    images, names = (each[:classes] for each in line_drawings(each=1))
    network = Network().fit(images, names)
    primes = [movie(image, _FRAMES + 1, shift=(0, -_FRAMES))[:0:-1] for image in images]

    def sees(frame: np.ndarray, after: int | None) -> np.ndarray:
        network.reset()
        return np.asarray(network.run([frame] if after is None else [*primes[after], frame])[-1])

    primed, unprimed, overruled = [], [], []
    for pair in combinations(range(classes), 2):
        blend = images[list(pair)].mean(axis=0)
        for before, other in (pair, pair[::-1]):
            primed.append(sees(blend, before).argmax() == before)
            unprimed.append(sees(blend, None).argmax() == before)
            overruled.append(sees(images[other], before).argmax() == other)
    figures = [
        Figure("A blend is seen as the drawing that came before it", float(np.mean(primed)), form=".0%"),
        Figure("It is seen as that drawing when shown alone", float(np.mean(unprimed)), form=".0%"),
        Figure("A clear drawing is seen at once after the other", float(np.mean(overruled)), form=".0%"),
    ]
    blends = [(1 - share) * images[0] + share * images[1] for share in _MIXTURES]
    curves = [
        Series(name, _MIXTURES, [sees(blend, after)[1] for blend in blends])
        for name, after in (("Alone", None), (f"After the {names[0]}", 0), (f"After the {names[1]}", 1))
    ]
    middle = blends[len(blends) // 2]
    rows = {f"After the {names[each]}": [*primes[each], middle] for each in (0, 1)}
    captions = {
        name: [""] * _FRAMES + [f"{names[sees(middle, each).argmax()]}"] for each, name in enumerate(rows)
    }
    charts: list[Picture] = [
        Tiles("The same last frame, and what it is seen as", rows, captions=captions),
        Plot(
            f"From the {names[0]} to the {names[1]}",
            f"Share of the {names[1]}",
            f"Belief in the {names[1]}",
            curves,
        ),
    ]
    notes = [f"The strict tree learns {classes} drawings. A blend is the mean of two, tried after each."]
    return Outcome(ZETA_SOURCE, figures, charts, notes)
