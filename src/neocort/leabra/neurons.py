"""The two kinds of unit: Leabra's point neuron, and the logistic unit of GeneRec and backpropagation."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Floats, Singles
from neocort.core.checks import as_floats, positive, real
from neocort.core.model import Parameters

REST = 0.15
"""The potential at which a phase starts. Leak and inhibition pull towards it, and excitation towards 1."""

TABLE_STEPS = 8192
"""The activation function is tabulated at this many steps of potential from 0 to 1."""


@dataclass(frozen=True, kw_only=True)
class PointNeuron(Parameters):
    """A unit whose membrane potential balances excitation against leak and inhibition.

    Args:
        threshold: The potential above which it fires.
        gain: Its activity is u / (u + 1), where u is `gain` times the potential above the threshold.
        noise: The width of the kernel exp(-z² / noise²) that smooths that function.
        leak: The leak conductance.
        dt: The rate of the potential, for each cycle.
        ceiling: The most activity that clamping gives it, since a free unit never reaches 1.
        tolerance: It sends its activity again when that has moved by more than this. A phase has
            settled when nothing is sent, and no potential moves by more than a hundredth of this.

    >>> PointNeuron().activation([0.2, 0.25, 0.3]).round(2)
    array([0.  , 0.27, 0.97])

    O'Reilly and Munakata 2000, "Computational Explorations in Cognitive Neuroscience".
    """

    threshold: float = 0.25
    gain: float = 600.0
    noise: float = 0.005
    leak: float = 0.1
    dt: float = 0.3
    ceiling: float = 0.95
    tolerance: float = 0.005

    def _checked(self) -> dict[str, Any]:
        return {
            "threshold": real("threshold", self.threshold, 0.2, 0.9),
            "gain": positive("gain", self.gain, 10_000),
            "noise": real("noise", self.noise, 0.0001, 0.05),
            "leak": positive("leak", self.leak, 100),
            "dt": positive("dt", self.dt, 1),
            "ceiling": positive("ceiling", self.ceiling, 1),
            "tolerance": real("tolerance", self.tolerance, 0, 0.1),
        }

    def activation(self, potential: ArrayLike) -> Floats:
        """The activity at each membrane potential."""
        table = activation_table(self)
        return np.asarray(np.interp(as_floats(potential, "potential"), np.linspace(0, 1, len(table)), table))


@dataclass(frozen=True, kw_only=True)
class Logistic(Parameters):
    """A unit whose activity is the logistic function of its net input. Its weights have either sign.

    Args:
        tolerance: It sends its activity again when that has moved by more than this. A phase has
            settled when nothing is sent, and no net input moves by more than this.

    >>> Logistic()
    Logistic(tolerance=0.001)

    O'Reilly 1996, "Biologically plausible error-driven learning using local activation differences".
    """

    tolerance: float = 0.001

    def _checked(self) -> dict[str, Any]:
        return {"tolerance": real("tolerance", self.tolerance, 0, 0.1)}


@lru_cache(16)
def activation_table(neuron: PointNeuron) -> Singles:
    """The noisy x / (x + 1) function, at `TABLE_STEPS + 1` potentials."""
    reach = int(3 * neuron.noise * TABLE_STEPS)
    potentials = np.arange(-reach, TABLE_STEPS + reach + 1) / TABLE_STEPS
    drive = neuron.gain * np.maximum(potentials - neuron.threshold, 0)
    kernel = np.exp(-((np.arange(-reach, reach + 1) / TABLE_STEPS / neuron.noise) ** 2))
    return np.convolve(drive / (drive + 1), kernel / kernel.sum(), "valid").astype(np.float32)
