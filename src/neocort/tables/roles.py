"""Giving each column its role, from the options, the format's hints and a sample."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.core.errors import InputError
from neocort.core.times import DAY
from neocort.tables import column_names, key_columns
from neocort.tables.cells.numbers import lacks_readings
from neocort.tables.columns import Columns, ColumnType
from neocort.tables.layout import Layout
from neocort.tables.messages import OptionNeededError, quoted
from neocort.tables.options import DecimalMark, ReadOptions
from neocort.tables.time_column import TimeColumn, counts_rows, find_time_column

_NO_LAYOUT = Layout(None, False, (), ())


def infer_layout(columns: Columns) -> tuple[Layout, TimeColumn | None]:
    """Options come first, then the earlier export's layout, then the format's hints, and last the sample."""
    options, hints = _resolved(columns.options, columns.sample.columns), columns.hints
    earlier = _inherited_layout(columns, options)
    copied = options.ignore or earlier.copied
    taken = {*options.values, *options.keys, *copied, *earlier.keys, *earlier.values, *earlier.symbols}
    time = options.time or earlier.time or (None if hints.time in taken else hints.time)
    named = (*options.keys, *(name for name in hints.keys if name not in {*taken, time}))
    keys = tuple(dict.fromkeys((*earlier.keys, *named)))
    time_column = find_time_column(
        columns, time, {*taken, *keys, *hints.bookkeeping, *hints.values, *(() if time else earlier.left_out)}
    )
    timing = (time_column.column, time_column.clock) if time_column else (None, None)
    used = {*options.values, *keys, *copied, *hints.bookkeeping, *timing}
    free = [name for name in columns.types if name not in used]
    positions = time_column.positions(columns) if time_column else np.full(columns.sample.height, np.nan)
    kept = (*earlier.values, *earlier.symbols)
    values = options.values or _find_values(columns, free, earlier)
    values = (*(name for name in kept if name in values), *(name for name in values if name not in kept))
    if not options.keys and not np.isnan(positions).all():
        sure = {*kept, *hints.values, *(values if len(values) == 1 else ())}
        spare = [name for name in free if name not in sure]
        found = _find_keys(columns, positions, spare, keys)
        found += _round_robin_key(
            columns, positions, [name for name in spare if name not in found], (*keys, *found), values
        )
        values = tuple(name for name in values if name not in found) or values[-1:]
        keys += tuple(name for name in free if name in found and name not in values)
    modelled = dict.fromkeys((*keys, *values))
    _check_flat(columns, modelled)
    texts = [name for name in options.values if name not in kept and not _may_hold_numbers(columns, name)]
    symbols = tuple(name for name in values if name in texts or name in earlier.symbols)
    numeric = tuple(name for name in values if name not in symbols)
    left_out = tuple(name for name in free if name not in modelled and not _is_padding(columns, name))
    labelled = _constant_labels(columns, left_out, earlier)
    endings = _endings(columns, (*keys, *labelled), earlier)
    layout = Layout(
        time=timing[0],
        calendar=time_column is not None and time_column.reader is not None,
        keys=keys,
        values=numeric,
        symbols=symbols,
        clock=timing[1],
        copied=copied,
        left_out=left_out,
        newest_first=key_columns.is_descending(positions, _present(columns, keys)),
        date_order=(time_column and time_column.reader and time_column.reader.order) or earlier.date_order,
        decimal=_decimal_mark(columns, numeric, earlier.decimal),
        time_unit=time_column.unit(columns) if time_column else None,
        labels=tuple(
            (name, key_columns.as_labels(columns.cells(name)[:1], endings.get(name)).item())
            for name in labelled
        ),
        texts=tuple(
            name for name in left_out if columns.types[name] is ColumnType.TEXT or name in earlier.texts
        ),
        endings=tuple(endings.items()),
    )
    return replace(layout, description=_describe(layout, time_column, columns)), time_column


def _inherited_layout(columns: Columns, options: ReadOptions) -> Layout:
    """The earlier layout, without the columns that are gone or to which an option gives another role."""
    earlier = columns.earlier
    if earlier is None:
        return _NO_LAYOUT
    named = {options.time, *options.values, *options.keys, *options.ignore}
    keys = tuple(name for name in earlier.keys if name in options.keys or name not in named)
    if not columns.hints.labelled and (gone := [name for name in keys if name not in columns.types]):
        raise InputError(
            f"has no column {quoted(gone)}, which told the series apart in the earlier input; "
            "export it with that column"
        )

    def present(names: Iterable[str | None], again: Collection[str] = ()) -> tuple[str, ...]:
        return tuple(name for name in names if name in columns.types and (name in again or name not in named))

    return replace(
        earlier,
        time=next(iter(present([earlier.time])), None),
        keys=keys,
        values=present(earlier.values, options.values),
        symbols=present(earlier.symbols, options.values),
        copied=present(earlier.copied),
    )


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


def _find_values(columns: Columns, free: list[str], earlier: Layout) -> tuple[str, ...]:
    kept = [*earlier.values, *earlier.symbols]
    free = [name for name in free if name not in {*kept, *earlier.left_out, *columns.hints.index}]
    numeric = [
        name
        for name in free
        if (_may_hold_numbers(columns, name) and not _is_padding(columns, name))
        or (
            column_names.means_value(name)
            and columns.types[name] is ColumnType.TEXT
            and columns.hints.has_header
        )
    ]
    values = (
        kept + [name for name in numeric if name in columns.hints.values or not counts_rows(columns, name)]
        or numeric[-1:]
    )
    constant = [name for name in values if name not in kept and _holds_identifiers(columns, name)]
    constant = [name for name in constant if columns.cells(name).n_unique() == 1]
    values = [name for name in values if name not in constant] or values
    if not values and columns.provisional:  # The first row's value is a bad cell.
        values = [name for name in free if columns.types[name] is ColumnType.TEXT][-1:]
    if not values:
        texts = [name for name in free if columns.types[name] is ColumnType.TEXT]
        remedies = ["add a column of numbers"]
        if columns.sample.width == 1 and columns.hints.row_word == "line":
            remedies.append("name the character between its cells with --separator")
        if texts:
            remedies.append(f"to detect anomalies among events, pass --value {quoted(texts[-1:])}")
        raise OptionNeededError(
            f"has no numeric column to model among {quoted(columns.sample.columns)}",
            ", or ".join(remedies),
            remedies[0],
        )
    return tuple(values)


def _may_hold_numbers(columns: Columns, name: str) -> bool:
    if columns.types[name] is ColumnType.TEXT:
        return not column_names.means_text(name) and lacks_readings(columns.cells(name))
    return columns.types[name] in (ColumnType.NUMBERS, ColumnType.NOTHING)


def _holds_identifiers(columns: Columns, name: str) -> bool:
    """Whether a column is named like `device_id`, and holds only whole numbers.

    A meter that stands still does too, so a doubtful name counts only beside a column named `value`.
    """
    if columns.types[name] is not ColumnType.NUMBERS or name in columns.hints.values:
        return False
    named = column_names.means_series(name, surely=not any(map(column_names.means_value, columns.types)))
    return named and bool(np.all(columns.numbers(name) % 1 == 0))


def _is_padding(columns: Columns, name: str) -> bool:
    """Whether a column has neither a name nor content, as after a separator at the end of each line."""
    return column_names.is_generated(name) and columns.types[name] is ColumnType.NOTHING


def _find_keys(
    columns: Columns, positions: NDArray[np.float64], spare: list[str], keys: tuple[str, ...]
) -> tuple[str, ...]:
    labels = [name for name in spare if columns.types[name] is ColumnType.TEXT]
    numeric = [name for name in spare if columns.types[name] is ColumnType.NUMBERS]
    identifiers = [name for name in numeric if not column_names.means_value(name)]
    if columns.earlier is not None:
        likely = [name for name, _ in columns.earlier.labels]
    elif np.nanmin(positions) == np.nanmax(positions):  # A snapshot has a row for each series.
        likely = [name for name in labels if not _may_hold_numbers(columns, name)]
        likely += [name for name in identifiers if _holds_identifiers(columns, name)]
    else:
        likely = []
    return key_columns.find_keys(
        positions, _present(columns, labels), _present(columns, identifiers), _present(columns, keys), likely
    )


def _round_robin_key(
    columns: Columns,
    positions: NDArray[np.float64],
    spare: list[str],
    keys: tuple[str, ...],
    values: tuple[str, ...],
) -> tuple[str, ...]:
    """The column, if any, whose labels take turns without sharing a time, as sensors that are polled do.

    A measurement or a weekday can cycle too. So the column must be named like an identifier, or else hold
    labels that come round within a day and that evidently separate the values.
    """
    for name in spare:
        named, content = column_names.means_identifier(name), columns.types[name]
        counted = content is ColumnType.NUMBERS and (named or column_names.is_generated(name))
        others = [other for other in values if other != name and _may_hold_numbers(columns, other)]
        if (
            not (content is ColumnType.TEXT or (counted and not np.any(columns.numbers(name) % 1 > 0)))
            or not others
        ):
            continue
        cells = columns.sample[name]
        period = key_columns.round_robin_period(positions, cells, _present(columns, keys))
        if period is not None and (
            named
            or (
                period < DAY
                and any(key_columns.separates(cells, columns.numbers(other)) for other in others[:8])
            )
        ):
            return (name,)
    return ()


def _present(columns: Columns, names: Iterable[str]) -> list[pl.Series]:
    return [columns.sample[name] for name in names if name in columns.types]


def _decimal_mark(
    columns: Columns, values: tuple[str, ...], earlier: DecimalMark | None
) -> DecimalMark | None:
    for name in values:
        columns.numbers(name)  # Reading the sample settles the decimal mark and the unit.
    if earlier and columns.sample.height == 1:  # A lone row is read as it stands, but sets no rule.
        return columns.options.decimal or earlier
    marks = {columns.number_reader(name).mark for name in values} - {None} or {earlier}
    return marks.pop() if len(marks) == 1 else None


def _constant_labels(columns: Columns, left_out: tuple[str, ...], earlier: Layout) -> list[str]:
    """In a single row, a number may be the row's own, so it must be known or named as a label."""
    known = dict(earlier.labels)
    return [
        name
        for name in left_out
        if columns.types[name] in (ColumnType.TEXT, ColumnType.NUMBERS)
        and columns.cells(name).n_unique() == 1
        and columns.cells(name)[:1].cast(pl.String).item()
        and (
            columns.sample.height > 1
            or columns.types[name] is ColumnType.TEXT
            or name in known
            or _holds_identifiers(columns, name)
        )
    ]


def _endings(columns: Columns, names: Iterable[str], earlier: Layout) -> dict[str, str]:
    """How whole numbers are spelled as labels. The first spelling stays, since streams are stored by it."""
    new = [name for name in names if name not in earlier.keys]
    numeric = [name for name in new if columns.types.get(name) is ColumnType.NUMBERS]
    found = {name: key_columns.whole_number_ending(columns.cells(name)) for name in numeric}
    return {name: ending for name, ending in found.items() if ending is not None} | dict(earlier.endings)


def _check_flat(columns: Columns, chosen: Iterable[str]) -> None:
    for name in chosen:
        if columns.types.get(name) is ColumnType.OBJECTS:
            raise InputError(
                f"column {quoted([name])} holds {columns.sample[name].dtype}, not numbers or text; "
                "name another"
            )


def _describe(layout: Layout, time_column: TimeColumn | None, columns: Columns) -> str:
    found = not (columns.options.keys or columns.hints.keys or columns.earlier)
    parts = [
        _describe_time(time_column),
        "newest row first" * layout.newest_first,
        _listing("key", layout.keys) + " (a series for each label)" * (found and bool(layout.keys)),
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


def _describe_time(time_column: TimeColumn | None) -> str:
    if time_column is None:
        return "no time column"
    remark = "no calendar time" if time_column.reader is None else time_column.reader.describe()
    clock = "" if time_column.clock is None else f" with {quoted([time_column.clock])}"
    return f"time {quoted([time_column.column])}{clock}" + f" ({remark})" * bool(remark)


def _describe_numbers(layout: Layout, columns: Columns) -> list[str]:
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
