"""Reading an export as the earlier ones were read, and following its columns where they change."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from neocort.files import Layout, Table
from neocort.jobs.state.folder import State
from neocort.jobs.state.ledger import StateError
from neocort.jobs.state.migrations import FROM_LAYOUT_1
from neocort.jobs.state.models import ADJUSTABLE
from neocort.tables.column_names import means_identifier
from neocort.tables.messages import quoted

_TELLING_ROWS = 3  # In fewer, any text may be the same throughout.

_TRUTHS = ("true", "false", "yes", "no", "on", "off")
_REMARK = re.compile(
    "status|state|level|severity|quality|flag|mode|result|note|comment|remark|message|description|version|"
    "time_?zone|batch|export|file|(^|_| )run|request|trace|day$|week|month|shift|^is_",
    re.IGNORECASE,
)


def open_like(state: State, open_with: Callable[[Layout | None], Table]) -> Table:
    """Open a file. A label such as `host` that was the same in all earlier rows, and is not now, is a key."""
    earlier = state.layout
    table = open_with(earlier)
    if earlier is None:
        return table
    keys = tuple(name for name in _changed_labels(earlier, table.layout) if _names_series(name))
    return open_with(replace(earlier, keys=earlier.keys + keys)) if keys else table


def follow_columns(state: State, layout: Layout, table: Table | None, name: str, model: Any) -> Layout:
    """Hold the state to an input's columns and its model's settings, and take up any new key columns.

    Without a `table`, the input is live or has no rows. Returns what to remember once rows are accepted.
    """
    earlier = state.layout
    if layout.calendar and all(mark.latest == -math.inf for mark in state.marks.active.values()):
        state.release("calendar time")  # No time was understood before, so none can be misunderstood.
    state.hold_to(_settings(layout, model))
    labels = {
        column: cell
        for column, cell in layout.labels
        if not _is_remark(column) and cell.casefold() not in _TRUTHS
    }
    unsure = [column for column in labels if not _names_series(column)]
    if unsure and (table is None or len(next(table.batches(), ())) < _TELLING_ROWS):
        labels = {column: cell for column, cell in labels.items() if column not in unsure}
    if earlier is not None:
        before = dict(earlier.labels)
        for column in _changed_labels(earlier, layout):
            if column in labels or _names_series(column):
                raise StateError(
                    f"{name}: column {quoted([column])} has held only {quoted([before[column]])} until now; "
                    f"pass --key {quoted([column])} if it tells series apart, or --ignore {quoted([column])}"
                )
        _add_keys(state, earlier, layout)
        for column in set(layout.copied) - set(earlier.echoed):
            state.ledger.put("added", column, before.get(column, ""))
        labels = {column: cell for column, cell in before.items() if column in layout.left_out} | labels
    state.remember(layout if earlier is None else replace(earlier, keys=layout.keys))
    described = layout.description if layout == earlier else ""  # An input with no rows shows nothing new.
    return replace(layout, labels=tuple(labels.items()), description=described)


def _names_series(column: str) -> bool:
    return means_identifier(column) and not _is_remark(column)


def _is_remark(column: str) -> bool:
    """Whether a column's name says that its text may change within one series."""
    return bool(_REMARK.search(column))


def _changed_labels(earlier: Layout, layout: Layout) -> list[str]:
    labels = dict(layout.labels)
    return [name for name, cell in earlier.labels if name in layout.left_out and labels.get(name) != cell]


def _add_keys(state: State, earlier: Layout, layout: Layout) -> None:
    """The earlier rows get the one cell that they had in each new key column, or none if it is new."""
    added, labels = layout.keys[len(earlier.keys) :], dict(earlier.labels)
    mixed = [name for name in added if name in (*earlier.left_out, *earlier.copied) and name not in labels]
    if mixed or layout.keys[: len(earlier.keys)] != earlier.keys:
        raise StateError(
            f"{state.folder}: was made with key columns {quoted(earlier.keys) or '(none)'}, so its models "
            f"have learned rows that {quoted(mixed or layout.keys)} tells apart; name another --state"
            + f", or pass --ignore {quoted(mixed[:1])}"
            * bool(mixed)
        )
    if added and not earlier.keys and earlier.description == FROM_LAYOUT_1:
        raise StateError(
            f"{state.folder}: is from a release that did not note which {quoted(added)} it learned; "
            "run once on an export of only that series, without --key, or name another --state"
        )
    if added:
        state.marks.extend_keys(tuple(labels.get(name, "") for name in added))
    for name in added:
        state.ledger.put("added", name, labels.get(name, ""))


def _settings(layout: Layout, model: Any) -> dict[str, Any]:
    """What must stay the same for a model to go on learning."""
    description = model.snapshot()[0]
    return {
        "input": "one table",
        "time column": layout.time,
        "calendar time": layout.calendar,
        "value columns": [*layout.values, *layout.symbols],
        "model": description["class"],
        **{name: value for name, value in description["parameters"].items() if name not in ADJUSTABLE},
    }
