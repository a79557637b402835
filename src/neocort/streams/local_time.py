"""A stream's local time: its wall clock, its holidays, and the spans that are to be ignored."""

HOLIDAY, IGNORED = 1, 2
"""A row's flags: it falls on a holiday, it lies in a span to ignore."""
