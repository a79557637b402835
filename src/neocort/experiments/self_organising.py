"""Let CPCA and k-winners-take-all discover single lines, from pairs of them and with no targets."""

from dataclasses import replace

import numpy as np

from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.claims import claim, clearly_lower
from neocort.experiments.tasks.leabra import (
    SEEDS,
    TEXTBOOK,
    field_tiles,
    settling,
    unsettled,
)
from neocort.experiments.tasks.lines import GRID, LINES, PAIRS, lines_found
from neocort.leabra import Layer, Network, PointNeuron, Projection, over_seeds
from neocort.plots.experiment import Picture, Plot, Series, Tiles

_STAGES, _STAGE = 20, 5
_INPUT = Layer("input", GRID, active=9, role="input")
_HIDDEN = Layer("hidden", 20, active=2, inhibition="average")
_HEBBIAN = Projection("input", "hidden", rule="cpca")


def _discovery(network: Network) -> tuple[list[int], Network]:
    """The lines found after each stage of learning."""
    return [lines_found(network.fit(PAIRS, epochs=_STAGE), "hidden") for _ in range(_STAGES)], network


def _weights_and_probabilities(network: Network) -> tuple[list[float], list[float]]:
    """The weights of the units that take part, and how likely each input is to be on when they are."""
    activity = network.fit(PAIRS, epochs=3 * _STAGES * _STAGE).test(PAIRS).act_m["hidden"]
    used = activity.sum(axis=0) > 1
    probabilities = activity[:, used].T @ PAIRS / activity[:, used].sum(axis=0)[:, None]
    return network.weights("input", "hidden")[used].ravel().tolist(), probabilities.ravel().tolist()


def run(*, seeds: int = SEEDS) -> Outcome:
    """Twenty hidden units see all 45 pairs of ten lines."""
    network = Network([_INPUT, _HIDDEN], [_HEBBIAN])
    alone = Network([_INPUT, replace(_HIDDEN, inhibition="none")], [_HEBBIAN])
    unclipped = replace(_INPUT, neuron=PointNeuron(ceiling=1))
    plain = Network([unclipped, _HIDDEN], [replace(_HEBBIAN, correction=0)])
    (found, learned), (found_alone, learned_alone) = (
        zip(*over_seeds(each, _discovery, seeds), strict=True) for each in (network, alone)
    )
    final, final_alone = np.array(found)[:, -1], np.array(found_alone)[:, -1]
    pairs = over_seeds(plain, _weights_and_probabilities, seeds)
    gaps = np.concatenate([np.abs(np.subtract(*pair)) for pair in pairs])
    figures = [
        Figure(f"Lines of {len(LINES)} that have a unit of their own, on average", final.mean(), form=".1f"),
        Figure(f"Seeds of {seeds} that find every line", int((final == len(LINES)).sum())),
        Figure("Lines found without inhibition", final_alone.mean(), form=".1f"),
        Figure("Mean distance of a weight from P(input | unit)", gaps.mean(), 0, ".4f"),
        Figure("Greatest distance", gaps.max(), form=".3f"),
        unsettled(learned),
        claim("competition divides the labour", clearly_lower(final_alone, final)),
        claim("CPCA's weights become conditional probabilities", gaps.mean() < 0.02),
    ]
    epochs = range(_STAGE, (_STAGES + 1) * _STAGE, _STAGE)
    means = np.mean([found, found_alone], axis=1)
    curves = [Series("kWTA", epochs, means[0]), Series("No inhibition", epochs, means[1])]
    shown = {"Before": network, "With kWTA": learned[0], "No inhibition": learned_alone[0]}
    weights, probabilities = np.unique(np.round(np.hstack(pairs), 3), axis=1)
    charts: list[Picture] = [
        Plot("Lines found", "Epoch", "Lines", curves),
        Tiles("Some of the events", {"Pairs": list(PAIRS[::4].reshape(-1, *GRID))}),
        field_tiles("Receptive fields", shown, GRID),
        Plot(
            "What CPCA learns",
            "P(input | unit)",
            "Weight",
            [Series("Weights", probabilities, weights, "dots")],
        ),
        settling("A pair of lines settles", learned[0], PAIRS[5], None, "hidden"),
    ]
    notes = [
        "A unit has found a line when each of the line's pixels has twice the weight of any other.",
        "The probabilities come from a second network, in which clamping reaches 1 and CPCA is not "
        "corrected for sparse activity. Units that hardly ever win are left out.",
    ]
    return Outcome(f"{TEXTBOOK}.", figures, charts, notes)
