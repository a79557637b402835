"""The cause of an alert, in an operator's words."""

from collections.abc import Sequence

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.streams.detection.field import Field
from neocort.streams.detection.signals import DECORRELATED, SIGNALS, STUCK

_MAX_NAMED = 3
_NEARLY = 0.8  # of an alert's evidence: enough for a signal to describe the fault


def describe(fields: Sequence[Field], names: Sequence[str], correlates: Integers, weights: Floats) -> str:
    """The fields with most evidence, once `weights` scale it, each with its most telling signal."""
    evidence: Floats = np.array([field.evidence for field in fields]) * weights
    strongest = evidence.max(axis=1)
    evidence[:, STUCK] *= 4  # other signals notice a frozen value first, but this one says it best
    signals: list[int] = (evidence >= _NEARLY).argmax(axis=1).tolist()
    named: list[int] = []
    for place in sorted(
        np.flatnonzero(strongest >= 1).tolist(), key=lambda p: (signals[p] == DECORRELATED, -strongest[p])
    ):
        if not (
            signals[place] == DECORRELATED and correlates[place] in named
        ):  # its correlate's fault says it all
            named.append(place)
    causes = []
    for place in named[:_MAX_NAMED]:
        side = "above" if fields[place].residual > 0 else "below" if fields[place].residual < 0 else "off"
        words = SIGNALS[signals[place]].words.format(partner=names[correlates[place]], side=side)
        causes.append(f"{names[place]}: {words}")
    if len(named) > _MAX_NAMED:
        causes.append(f"and {len(named) - _MAX_NAMED} more")
    return "; ".join(causes)
