"""The role of each column of a table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    """What was chosen, by the columns' exact names."""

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

    @property
    def echoed(self) -> tuple[str, ...]:
        """The columns that the output repeats, in its order."""
        times = tuple(name for name in (self.time, self.clock) if name is not None)
        return (*times, *self.keys, *self.values, *self.symbols, *self.copied)
