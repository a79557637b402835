"""The default detector's reasons, as the page of `inspect` takes them, with words for its parts."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from neocort.plots.page import pack
from neocort.streams.detection.errors import ERRORS, PARTED, SIGNED
from neocort.streams.expectation import model
from neocort.streams.expectation.memory import EDGES, HORIZONS, INPUTS, REGIONS, SYNAPSES
from neocort.streams.expectation.partners import NO_FIELD
from neocort.streams.inspection.readings import Reading, Tick
from neocort.streams.inspection.recording import FieldFilm

ERROR_WORDS = {
    "jump": ("Sudden jump", "how far one value is from what the last few rows led to"),
    "level": ("Wrong level", "how far the value is outside the baseline's range"),
    "drift": ("Lasting drift", "how far about {span} values in a row are outside the baseline's range"),
    "job": ("Missed job", "how far the values fell short of a peak or dip that was due just before this row"),
    "noise": ("Changed noise", "how much noisier or calmer than usual about the last {span} values are"),
    "partner": (
        "Left its partner",
        "how far the value is from what another field, which it usually follows, suggests",
    ),
    "next row": ("Odd next step", "how badly the sequence memory has lately predicted each next value"),
    "eighth row": ("Odd course", "how badly the sequence memory has lately predicted eight rows ahead"),
    "slow course": (
        "Odd slow course",
        "how badly the memory's slow region has lately predicted the course far ahead",
    ),
}
"""By the name of an error: its label, and what it measures."""

_GAP_WORDS = ("Missing values", "how long the values have been missing")

PREDICTOR_WORDS = {
    model.LEVEL: ("Recent level", "The level of the last few rows"),
    model.SEASONAL: ("Baseline, adjusted", "The baseline, moved by how far the last few rows were from it"),
    model.SMOOTHED: ("Baseline, quickly adjusted", "The same, but trusting the very latest rows most"),
    model.MEMORY: ("Sequence memory", "What the fast region has learned to expect after such a stretch"),
    model.PARTNER: ("Partner field", "What another field, which this one follows closely, suggests"),
}

_HEIGHTS = 250  # A window's ticks are drawn at so many heights,
_SHADES = 8  # and a cell's activity in so many shades for each unit,
_MOST_ACTIVE = 3.0  # up to this.


def describe_detector() -> dict[str, Any]:
    """The parts that every field has: its errors, its predictors and the regions of its memory."""
    errors = [
        {"label": label, "about": about.format(span=error.span), "isSigned": place < SIGNED}
        for place, error in enumerate(ERRORS)
        for label, about in [ERROR_WORDS[error.name]]
    ]
    weights = SYNAPSES[: INPUTS - 1, INPUTS:].T
    return {
        "errors": [*errors, {"label": _GAP_WORDS[0], "about": _GAP_WORDS[1], "isSigned": False}],
        "predictors": [PREDICTOR_WORDS[place] for place in model.PREDICTORS],
        "partnerError": PARTED,
        "partnerPredictor": model.PARTNER,
        "regions": [{"stride": stride, "cells": features - INPUTS} for stride, features in REGIONS],
        "edges": EDGES,
        "horizons": HORIZONS,
        "synapses": [[(int(at), bool(cell[at] > 0)) for at in np.flatnonzero(cell)] for cell in weights],
        "heights": _HEIGHTS,
        "shades": _SHADES,
    }


def describe_field(
    film: FieldFilm, skipped: int, rows: range, name_of: Callable[[int], str]
) -> dict[str, Any]:
    """A field on some rows of its window, of which so many come before them."""
    readings = film.readings[skipped : skipped + len(rows)]
    columns = dict(zip(Reading._fields, map(np.array, zip(*readings, strict=True)), strict=True))
    # In hundredths. Evidence is rounded toward 0, so that nothing under the limit comes to reach it.
    columns |= {"evidence": np.trunc(100 * columns["evidence"]), "shares": np.round(100 * columns["shares"])}
    return {
        "name": name_of(film.place),
        "partners": {place: name_of(place) for place in set(columns["partner"].tolist()) - {NO_FIELD}},
        "columns": {name: pack(cells) for name, cells in columns.items()},
        "regions": [_ticks(ticks, rows) for ticks in film.ticks],
    }


def _ticks(ticks: Sequence[Tick], rows: range) -> dict[str, str]:
    """A region's ticks on these rows, and the one before. A window is given as heights within its range."""
    first, stop = np.searchsorted([tick.row for tick in ticks], (rows.start, rows.stop))
    ticks = ticks[max(first - 1, 0) : stop]
    columns = {name: np.array([getattr(tick, name) for tick in ticks], float) for name in Tick._fields}
    windows = columns["window"].reshape(len(ticks), EDGES[-1])
    low, high = windows.min(axis=1, keepdims=True), windows.max(axis=1, keepdims=True)
    heights = np.round((windows - low) / np.where(high > low, high - low, 1) * _HEIGHTS)
    cells = np.ceil(columns["cells"].clip(max=_MOST_ACTIVE) * _SHADES)
    columns |= {"window": heights, "cells": cells, "low": low, "high": high, "latest": windows[:, -1]}
    return {name: pack(numbers) for name, numbers in columns.items()}
