"""What a user may say about a table. None of it is needed for an ordinary file."""

import codecs
import io
from dataclasses import dataclass
from typing import Literal, get_args

from neocort.core.checks import choice
from neocort.core.errors import ParameterError

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal[".", ","]
TimeUnit = Literal["s", "ms", "us", "ns", "days", "count"]

# These can spell half a character, which no table can hold.
_ESCAPES = ("utf-7", "unicode-escape", "raw-unicode-escape", "idna", "punycode")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """Choices that override what reading would find. Each is the command option of the same name."""

    time: str | None = None
    """The column that orders the rows."""
    values: tuple[str, ...] = ()
    """The columns to model. By default, every numeric column with no other role."""
    keys: tuple[str, ...] = ()
    """The columns that tell one series from another."""
    ignore: tuple[str, ...] = ()
    """Columns that are copied to the output and not modelled."""
    encoding: str | None = None
    separator: str | None = None
    """One character, `tab` or `space`."""
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    """How to read a date such as 03/04/05."""
    time_unit: TimeUnit | None = None
    """What a numeric time counts: a unit since 1970, spreadsheet `days`, or `count` for no calendar time."""
    sheet: str | None = None

    def __post_init__(self) -> None:
        for name, kind in (("decimal", DecimalMark), ("date_order", DateOrder), ("time_unit", TimeUnit)):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, choice(f"--{name.replace('_', '-')}", given, get_args(kind)))
        if self.separator is not None:
            object.__setattr__(self, "separator", _separator(self.separator))
        if self.encoding is not None:
            _check_encoding(self.encoding)


def _separator(given: str) -> str:
    separator = _SEPARATOR_NAMES.get(given, given)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise ParameterError(f"--separator must be one ASCII character, 'tab' or 'space', not {given!r}")
    return separator


def _check_encoding(encoding: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
        if codecs.lookup(encoding).name in _ESCAPES:
            raise LookupError(encoding)
    except LookupError:
        raise ParameterError(
            f"--encoding {encoding!r} is no encoding for tables; try utf-8 or cp1252"
        ) from None
