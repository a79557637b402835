"""Encoders turn values into SDRs, so that like values share bits."""

from neocort.encoders.base import Encoder
from neocort.encoders.category import CategoryEncoder
from neocort.encoders.composite import CompositeEncoder
from neocort.encoders.date import DateEncoder
from neocort.encoders.scalar import RandomScalarEncoder, ScalarEncoder

__all__ = [
    "CategoryEncoder",
    "CompositeEncoder",
    "DateEncoder",
    "Encoder",
    "RandomScalarEncoder",
    "ScalarEncoder",
]
