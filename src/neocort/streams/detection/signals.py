"""The signals, and what each must exceed to start an incident.

A signal's limit is the largest of `peak` times its usual peak, `rms` times its ordinary size
(see `statistics.thresholds`), and a floor that its own code sets. Its evidence is its size over its limit.
"""

from typing import NamedTuple

import numpy as np


class Signal(NamedTuple):
    """One way in which a field can depart from its past."""

    part: str
    """Its row in the table of what each part adds."""
    words: str
    peak: float
    rms: float
    span: int
    """The rows for which it still feels an incident that has ended, and so cannot start another."""


# A cause names the first that fires, so the more telling come first.
SIGNALS = (
    Signal("stuck", "stuck at one value", 1.5, 8.0, 0),
    Signal("level", "far above its usual level", 2.25, 3.0, 0),
    Signal("level", "far below its usual level", 2.25, 3.0, 0),
    Signal("jump", "sudden rise after a calm stretch", 4.0, 6.0, 0),
    Signal("jump", "sudden drop after a calm stretch", 4.0, 6.0, 0),
    Signal("partner", "no longer moves with {partner}", 1.5, 2.0, 0),
    Signal("noise", "noisier than usual", 2.25, 6.0, 200),
    Signal("noise", "less noisy than usual", 2.25, 6.0, 200),
    Signal("rhythm", "{side} its usual rhythm", 2.25, 8.0, 200),
    Signal("fast region", "unfamiliar movement over the last few rows", 3.0, 8.0, 0),
    Signal("medium region", "unfamiliar shape over the last few dozen rows", 1.75, 3.0, 100),
    Signal("slow region", "unfamiliar shape over the last hundred rows or so", 1.5, 4.0, 200),
)
COUNT = len(SIGNALS)
STUCK, ABOVE, BELOW, RISE, DROP, DECORRELATED, NOISIER, CALMER, OFF_SEASON, FAST, MEDIUM, SLOW = range(COUNT)

# Two more sizes have thresholds, though they are no evidence.
SWING = COUNT
"""The distance from the level. Its trimmed RMS is the field's scale."""
PAUSE = COUNT + 1
"""How far the time since the last value is from one interval."""

PEAK_MARGINS = np.array([*(signal.peak for signal in SIGNALS), 2.5, 1.5])
RMS_MARGINS = np.array([*(signal.rms for signal in SIGNALS), 4.0, 0.0])
SPANS = np.array([signal.span for signal in SIGNALS])
