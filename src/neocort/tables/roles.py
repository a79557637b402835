"""Giving each column its role, from the options, the format's hints and a sample."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from neocort.core.errors import InputError
from neocort.tables import column_names, key_columns
from neocort.tables.columns import Columns, Content
from neocort.tables.layout import Layout
from neocort.tables.messages import quoted
from neocort.tables.options import ReadOptions
from neocort.tables.time_column import Timeline, counts_rows, find_timeline


def survey(columns: Columns) -> tuple[Layout, Timeline | None]:
    options = _resolved(columns.options, columns.sample.columns)
    hints = columns.hints
    taken = {*options.values, *options.keys, *options.ignore}
    time = options.time if options.time is not None or hints.time in taken else hints.time
    keys = (*options.keys, *(name for name in hints.keys if name not in {*taken, time}))
    timeline = find_timeline(columns, time, {*taken, *keys, *hints.bookkeeping})
    timing = (timeline.column, timeline.clock) if timeline else (None, None)
    used = {*taken, *keys, *hints.bookkeeping, *timing}
    free = [name for name in columns.contents if name not in used]
    positions = timeline.positions(columns) if timeline else np.full(columns.sample.height, np.nan)
    values = options.values or _find_values(columns, free)
    if not keys and not np.isnan(positions).all():
        spare = [name for name in free if name not in values or (len(values) > 1 and not options.values)]
        keys = key_columns.find_keys(positions, *_key_candidates(columns, spare))
        values = tuple(name for name in values if name not in keys) or values[-1:]
        keys = tuple(name for name in free if name in keys and name not in values)
    modelled = dict.fromkeys((*keys, *values))
    _check_flat(columns, modelled)
    symbols = tuple(name for name in options.values if not _may_hold_numbers(columns, name))
    layout = Layout(
        time=timing[0],
        calendar=timeline is not None and timeline.reader is not None,
        keys=keys,
        values=tuple(name for name in values if name not in symbols),
        symbols=symbols,
        clock=timing[1],
        copied=options.ignore,
        left_out=tuple(name for name in free if name not in modelled and not _is_padding(columns, name)),
        newest_first=key_columns.runs_backwards(positions, [columns.sample[name] for name in keys]),
    )
    return replace(layout, description=_describe(layout, timeline, columns)), timeline


def _resolved(options: ReadOptions, columns: list[str]) -> ReadOptions:
    """The options with the columns' exact names, each in one role."""

    def exact(given: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column_names.find_column(name, columns) for name in given))

    time = exact(() if options.time is None else (options.time,))
    values, keys = exact(options.values), exact(options.keys)
    ignore = exact(options.ignore)
    twice = [name for name, count in Counter((*time, *values, *keys, *ignore)).items() if count > 1]
    if twice:
        raise InputError(f"column {quoted(twice[:1])} is named by two options, but can have only one role")
    return replace(options, time=time[0] if time else None, values=values, keys=keys, ignore=ignore)


def _find_values(columns: Columns, free: list[str]) -> tuple[str, ...]:
    numeric = [
        name
        for name in free
        if (_may_hold_numbers(columns, name) and not _is_padding(columns, name))
        or (
            column_names.means_value(name)
            and columns.contents[name] is Content.TEXT
            and columns.hints.has_header
        )
    ]
    values = [name for name in numeric if not counts_rows(columns, name)] or numeric[-1:]
    if not values and columns.provisional:  # The first row's value is a bad cell.
        values = [name for name in free if columns.contents[name] is Content.TEXT][-1:]
    if not values:
        raise InputError(
            f"has no numeric column to model among {quoted(columns.sample.columns)}; "
            "name one with --value, or check --separator"
        )
    return tuple(values)


def _may_hold_numbers(columns: Columns, name: str) -> bool:
    return columns.contents[name] in (Content.NUMBERS, Content.NOTHING)


def _is_padding(columns: Columns, name: str) -> bool:
    """Whether a column has neither a name nor content, as after a separator at the end of each line."""
    return column_names.is_made_up(name) and columns.contents[name] is Content.NOTHING


def _key_candidates(columns: Columns, free: list[str]) -> tuple[list[pl.Series], list[pl.Series]]:
    labels = [columns.sample[name] for name in free if columns.contents[name] is Content.TEXT]
    numeric = [columns.sample[name] for name in free if columns.contents[name] is Content.NUMBERS]
    return labels, [cells for cells in numeric if not column_names.means_value(cells.name)]


def _check_flat(columns: Columns, chosen: Iterable[str]) -> None:
    for name in chosen:
        if columns.contents[name] is Content.OBJECTS:
            raise InputError(
                f"column {quoted([name])} holds {columns.sample[name].dtype}, not numbers or text"
            )


def _describe(layout: Layout, timeline: Timeline | None, columns: Columns) -> str:
    found = not columns.options.keys and not columns.hints.keys
    parts = [
        _describe_time(timeline),
        "newest row first" * layout.newest_first,
        _listing("key", layout.keys) + " (times repeat for each label)" * (found and bool(layout.keys)),
        _listing("value", layout.values + layout.symbols),
        *_describe_numbers(layout, columns),
        f"copied {quoted(layout.copied)}" * bool(layout.copied),
        f"left out {quoted(layout.left_out)} (see --key, --value, --ignore)" * bool(layout.left_out),
        "no header" * (not columns.hints.has_header),
        *columns.hints.notes,
    ]
    return "; ".join(filter(None, parts))


def _listing(role: str, chosen: tuple[str, ...]) -> str:
    return f"{role}{'s' * (len(chosen) > 1)} {quoted(chosen)}" if chosen else ""


def _describe_time(timeline: Timeline | None) -> str:
    if timeline is None:
        return "no time column"
    remark = "no calendar time" if timeline.reader is None else timeline.reader.describe()
    clock = "" if timeline.clock is None else f" with {quoted([timeline.clock])}"
    return f"time {quoted([timeline.column])}{clock}" + f" ({remark})" * bool(remark)


def _describe_numbers(layout: Layout, columns: Columns) -> list[str]:
    for name in layout.values:
        columns.numbers(name)  # Reading the sample settles the decimal mark and the unit.
    readers = {name: columns.number_reader(name) for name in layout.values}
    units = [f"{quoted([name])} in {reader.base}" for name, reader in readers.items() if reader.base]
    commas = any(reader.mark == "," for reader in readers.values())
    guesses = [
        f"{quoted([reader.guessed_from])} read with decimal mark {reader.mark!r} (see --decimal)"
        for reader in readers.values()
        if reader.guessed_from
    ]
    gaps = columns.sample.width == 1 and columns.sample.to_series().has_nulls()
    return [
        ", ".join(units[:8]),
        "decimal commas" * commas,
        *guesses[:1],
        "empty lines are missing values" * gaps,
    ]
