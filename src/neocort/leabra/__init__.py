"""Classic Leabra: Hebbian and error-driven learning in one network of competing point neurons."""

from neocort.leabra.anatomy import Layer, Projection
from neocort.leabra.connectivity import scattered, windows
from neocort.leabra.expectation import Expectation
from neocort.leabra.network import Network
from neocort.leabra.neurons import Logistic, PointNeuron
from neocort.leabra.results import History, Settling, Trials
from neocort.leabra.seeds import over_seeds

__all__ = [
    "Expectation",
    "History",
    "Layer",
    "Logistic",
    "Network",
    "PointNeuron",
    "Projection",
    "Settling",
    "Trials",
    "over_seeds",
    "scattered",
    "windows",
]
