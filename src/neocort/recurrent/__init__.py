"""Recurrent networks and associative memories."""

from neocort.recurrent.associator import HebbianAssociator
from neocort.recurrent.automata import Automaton, extract_automaton
from neocort.recurrent.cascade import CascadeNet
from neocort.recurrent.hamming import HammingNetwork
from neocort.recurrent.hopfield import Hopfield, NotSettledWarning
from neocort.recurrent.network import RecurrentNet
from neocort.recurrent.network.unrolled import Unrolled

__all__ = [
    "Automaton",
    "CascadeNet",
    "HammingNetwork",
    "HebbianAssociator",
    "Hopfield",
    "NotSettledWarning",
    "RecurrentNet",
    "Unrolled",
    "extract_automaton",
]
