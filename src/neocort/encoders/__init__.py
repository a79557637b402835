"""Encoders turn values into SDRs, so that like values share bits."""

from neocort.encoders.base import Encoder
from neocort.encoders.category import CategoryEncoder
from neocort.encoders.composite import CompositeEncoder
from neocort.encoders.coordinate import CoordinateEncoder, GeospatialEncoder
from neocort.encoders.date import DateEncoder
from neocort.encoders.delta import DeltaEncoder
from neocort.encoders.logarithmic import LogEncoder
from neocort.encoders.scalar import RandomScalarEncoder, ScalarEncoder
from neocort.encoders.simhash import SimHashEncoder

__all__ = [
    "CategoryEncoder",
    "CompositeEncoder",
    "CoordinateEncoder",
    "DateEncoder",
    "DeltaEncoder",
    "Encoder",
    "GeospatialEncoder",
    "LogEncoder",
    "RandomScalarEncoder",
    "ScalarEncoder",
    "SimHashEncoder",
]
