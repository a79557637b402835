"""The types of arrays, by their elements."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Reals = NDArray[np.floating[Any]]
"""Single or double floats, for code that takes either."""

Integers = NDArray[np.int64]
Indices = NDArray[np.int32]
"""Numbers of bits, columns, cells or segments, as an SDR holds them."""

Bytes = NDArray[np.uint8]
Booleans = NDArray[np.bool_]
Datetimes = NDArray[np.datetime64]

Arrays = dict[str, NDArray[Any]]
"""A model's state by name, as it is stored."""
