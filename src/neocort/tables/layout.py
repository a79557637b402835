"""The role of each column of a table."""

import json
from dataclasses import asdict, dataclass, replace

from neocort.tables.options import DateOrder, DecimalMark, ReadOptions, TimeUnit


@dataclass(frozen=True)
class Layout:
    """What was chosen, by the columns' exact names. `Layout(**fields)` takes it back from JSON."""

    time: str | None
    """The column that orders the rows."""
    calendar: bool
    """Whether it holds instants. If it only counts rows or seconds, batches have no `times`."""
    keys: tuple[str, ...]
    values: tuple[str, ...]
    """The numeric fields, in the order of a batch's `values`."""
    symbols: tuple[str, ...] = ()
    """Text columns that were named as values."""
    clock: str | None = None
    """The time of day, if `time` holds only the date."""
    copied: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    newest_first: bool = False
    description: str = ""
    """All of the above in one line, for standard error."""
    date_order: DateOrder | None = None
    """None if the dates' spelling has no order to choose."""
    decimal: DecimalMark | None = None
    """None if no value has shown a mark, or if the columns differ."""
    time_unit: TimeUnit | None = None
    """What a numeric time counts."""
    labels: tuple[tuple[str, str], ...] = ()
    """The left-out columns that hold one and the same label throughout, each with that label."""
    texts: tuple[str, ...] = ()
    """The columns that were left out for holding text."""
    endings: tuple[tuple[str, str], ...] = ()
    """The keys and labels that are whole numbers, each with the `.0` or nothing that they first ended in."""

    def __post_init__(self) -> None:
        for name in ("keys", "values", "symbols", "copied", "left_out", "texts"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        for name in ("labels", "endings"):
            object.__setattr__(self, name, tuple(map(tuple, getattr(self, name))))

    def to_json(self) -> str:
        return json.dumps(asdict(replace(self, description="")))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Layout":
        """Raises ValueError or TypeError unless `to_json` could have written the text."""
        layout = cls(**json.loads(text))
        ReadOptions(decimal=layout.decimal, date_order=layout.date_order, time_unit=layout.time_unit)
        labels = [part for name, label in (*layout.labels, *layout.endings) for part in (name, label)]
        if not all(
            isinstance(name, str) for name in (*layout.echoed, *layout.left_out, *layout.texts, *labels)
        ):
            raise TypeError("names must be text")
        return layout

    @property
    def echoed(self) -> tuple[str, ...]:
        """The columns that the output repeats, in its order."""
        times = tuple(name for name in (self.time, self.clock) if name is not None)
        return (*times, *self.keys, *self.values, *self.symbols, *self.copied)


def optional_fields(earlier: Layout | None) -> tuple[str, ...]:
    """The fields that are missing throughout, and not gone, if no record of an export has them."""
    return () if earlier is None else (*earlier.values, *earlier.symbols, *earlier.copied)


def known_names(options: ReadOptions, earlier: Layout | None) -> tuple[str, ...]:
    """The names that a table's header is expected to hold."""
    before = () if earlier is None else (earlier.time, *earlier.values, *earlier.symbols)
    return tuple(dict.fromkeys(filter(None, (options.time, *options.values, *options.keys, *before))))
