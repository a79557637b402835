"""Hierarchical Temporal Memory: the spatial pooler, the temporal memory and anomaly likelihood."""

from neocort.htm.likelihood import AnomalyLikelihood
from neocort.htm.ranking import Ranking
from neocort.htm.readouts import Classifier, Predictor
from neocort.htm.spatial_pooler import SpatialPooler
from neocort.htm.temporal_memory import Segment, TemporalMemory

__all__ = [
    "AnomalyLikelihood",
    "Classifier",
    "Predictor",
    "Ranking",
    "Segment",
    "SpatialPooler",
    "TemporalMemory",
]
