"""Columns of stored types, as the few types that the reading knows: numbers, text, dates and times."""

import json

import numpy as np
import polars as pl

from neocort.core.errors import InputError
from neocort.tables.messages import quoted

_UUID_BYTES = 16
_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_DAYS = ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"]
_CLOCK_UNITS = {"D": "D", "h": "h", "min": "m", "s": "s", "ms": "ms", "us": "us", "ns": "ns"}
_FORMER_UNITS = {"A": "Y", "H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}


def holds_uuids(cells: pl.Series) -> bool:
    """Polars gives UUIDs as plain bytes, so only their length shows them."""
    if cells.dtype != pl.Binary:
        return False
    return cells.alias("cells").bin.size().drop_nulls().unique().to_list() == [_UUID_BYTES]


def plain(cells: pl.Series, *, uuids: bool = False) -> pl.Series:
    """Categories and `uuids` as text, a pandas period as its start, and another extension as stored."""
    name, dtype = cells.name, cells.dtype
    if isinstance(dtype, pl.BaseExtension):
        stored = cells.alias("cells").ext.storage().alias(name)
        if dtype.ext_name() == "pandas.period":
            return _period_starts(stored, json.loads(dtype.ext_metadata() or "{}").get("freq", ""))
        if (
            dtype.ext_name() == "pandas.interval"
            and (left := stored.struct.field("left")).dtype.is_temporal()
        ):
            return left.alias(name)
        return plain(stored, uuids=uuids)
    if uuids:
        digits = cells.alias("cells").bin.encode("hex")
        return digits.str.replace(r"^(.{8})(.{4})(.{4})(.{4})(.{12})$", "$1-$2-$3-$4-$5").alias(name)
    return cells.cast(pl.String) if dtype in (pl.Categorical, pl.Enum, pl.Null) else cells


def _period_starts(ordinals: pl.Series, frequency: str) -> pl.Series:
    """pandas counts periods from the one that holds the start of 1970, and names a frequency by its end."""
    unit, _, end = frequency.lstrip("0123456789").partition("-")
    unit = _FORMER_UNITS.get(unit, unit)
    counts = ordinals.fill_null(0).to_numpy()
    if unit in ("Y", "Q", "M"):
        early = 11 - _MONTHS.index(end) if end in _MONTHS else 0
        starts = (counts * {"Y": 12, "Q": 3, "M": 1}[unit] - early).astype("datetime64[M]")
    elif unit == "W":
        last_day = _DAYS.index(end) if end in _DAYS else 6
        starts = (7 * counts + (last_day + 1) % 7 - 10).astype("datetime64[D]")
    elif unit == "B":
        starts = np.busday_offset(np.datetime64(0, "D"), counts)
    elif unit in _CLOCK_UNITS:
        starts = counts.astype(f"datetime64[{_CLOCK_UNITS[unit]}]")
    else:
        raise InputError(f"column {quoted([ordinals.name])} holds periods of {frequency!r}; save it as dates")
    times = starts.astype("datetime64[us]")
    times[ordinals.is_null().to_numpy()] = np.datetime64("NaT", "us")
    return pl.Series(ordinals.name, times)
