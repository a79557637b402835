"""Cells to numbers: decimal marks, thousands, currencies, units and the spellings of "missing"."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.tables.cells.units import CURRENCIES, UNITS, UNSCALED, Unit
from neocort.tables.messages import OptionNeededError, quoted
from neocort.tables.options import DecimalMark

Column = Callable[[], Iterator[pl.Series]]
"""Reads one column of a whole file again, for a question that the cells at hand leave open."""

_MISSING = re.compile(
    r"|-+|[\u2013\u2014?.]|[-+]?(nan|inf|infinity|∞)|na|nat|n[/.]a\.?|<na>|null|\(null\)|nil|none|\\n"
    r"|undefined|missing|no data|#+|#n/a|#nv|#[^\W\d][\w/]*[!?]|err:\d+",
    re.IGNORECASE,
)
_TYPOGRAPHY = str.maketrans(
    {"\u2212": "-", "\u2013": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "\u2019": "'"}
    | {chr(0xFF00 + code): chr(0x20 + code) for code in range(1, 0x5F)}
)
_CURRENCY = "|".join(map(re.escape, sorted(CURRENCIES)))
_QUANTITY = re.compile(
    rf"'?(?P<sign>[-+]?)(?:(?P<currency>{_CURRENCY}) *(?P<late_sign>-?))?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]{1,4})?(?P<last_sign>-?)"
    r"(?P<gap> ?)(?P<unit>(?:[^\W\d]|[%°$€£¥₹₩₽])[^0-9]{0,11})?"
)
_DIGITS = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}([{other}' ])([0-9]{{2,3}}\2)*[0-9]{{3}})(?:[{mark}]([0-9]*))?"
    )
    for mark, other in (".,", ",.")
}
_EITHER_MARK = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"
_MARKED = re.compile(r"[.,](?:\d|(?<=\d.))")  # a point or comma beside a digit
_MARKS: tuple[DecimalMark, ...] = (".", ",")
_WORD = re.compile(r"[^\W\d_][\w-]*")  # It may hold digits, as an error code does.
_NO_READING = re.compile(
    r"unavailable|unknown|offline|error|err|fault|invalid|timeout|disconnected|not[ _]available"
    r"|no[ _](signal|reading|value|response)",
    re.IGNORECASE,
)
_MINORITY = 0.25
_FEWEST_DISTINCT = 4
_LONGEST = 400
_GLANCED_CELLS = 32
_NOTHING = pl.Series([None], dtype=pl.Float64)


class Quantity(NamedTuple):
    number: str
    """As Python spells it."""
    unit: str


@dataclass(frozen=True)
class Parsed:
    """A column's cells as numbers or times."""

    values: NDArray[Any]
    """NaN or NaT where missing or unreadable."""
    echo: pl.Series
    """The cells, with plain numbers or ISO 8601 in place of a local spelling."""
    unreadable: list[int]
    words: Sequence[int] = ()
    """The rows that hold a word, which counts as a missing value."""
    offsets: NDArray[np.int64] | None = None
    """For times that name a zone, how far each wall clock is ahead of UTC, in microseconds, or NO_TIME."""


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell.strip()) is not None


def is_word(cell: str) -> bool:
    """Whether a cell stands in place of a number, as opposed to spelling one in some unknown way.

    >>> [is_word(cell) for cell in ("no signal", "E42", "about 5", "1.2.3")]
    [True, True, False, False]
    """
    return not any(map(str.isdigit, cell)) or bool(_WORD.fullmatch(cell.strip()) and not any_quantity(cell))


def parse_quantity(cell: str, mark: DecimalMark) -> Quantity | None:
    """One cell's number and unit, or None if it holds none under this decimal mark.

    >>> parse_quantity("($1,234.50)", ".")
    Quantity(number='-1234.50', unit='$')
    """
    text = cell.translate(_TYPOGRAPHY).strip()
    bracketed = text.startswith("(") and text.endswith(")")
    parts = _QUANTITY.fullmatch(text[1:-1] if bracketed else text) if len(text) <= _LONGEST else None
    digits = parts and _DIGITS[mark].fullmatch(parts["digits"])
    if not parts or not digits:
        return None
    signs = "-" * bracketed + parts["sign"] + (parts["late_sign"] or "") + parts["last_sign"]
    unit = (parts["currency"] or "") + (parts["unit"] or "")
    if len(signs) > 1 or (unit not in UNITS and not parts["gap"]):
        return None
    whole = digits[1].replace(digits[2], "") if digits[2] else digits[1]
    fraction = f".{digits[4]}" if digits[4] else ""
    return Quantity(f"{signs.strip('+')}{whole or 0}{fraction}{parts['exponent'] or ''}", unit)


def any_quantity(cell: str) -> Quantity | None:
    return parse_quantity(cell, ".") or parse_quantity(cell, ",")


def sample_cells(cells: pl.Series, most: int = 200) -> list[str]:
    """An even spread of the cells that hold something."""
    present = cells.drop_nulls()
    if len(present) > most:
        present = present.filter(
            ~present.str.contains(rf"(?i)^\s*({_MISSING.pattern.replace('<', '[<]')})\s*$")
        )
    spread = present.gather_every(len(present) // most + 1) if len(present) > most else present
    return [cell for cell in spread.to_list() if not is_missing(cell)]


def is_numeric(cells: pl.Series) -> bool:
    """Whether numbers are at least half of what a column holds, or of the distinct things that it holds."""
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric() or cells.dtype == pl.Duration
    if cells.cast(pl.Float64, strict=False).is_finite().sum() * 2 > len(cells):
        return True
    if _mostly_quantities(sample_cells(cells)):
        return True
    distinct = sample_cells(cells.unique(maintain_order=True))
    numbers = [cell for cell in distinct if not is_word(cell)]
    return len(numbers) >= max(_FEWEST_DISTINCT, 0.75 * len(distinct)) and _mostly_quantities(numbers)


def lacks_readings(cells: pl.Series) -> bool:
    """Whether a column holds words such as `unavailable`, and nothing else but numbers."""
    distinct = sample_cells(cells.cast(pl.String).unique(maintain_order=True))
    others = [cell for cell in distinct if not _NO_READING.fullmatch(cell.strip())]
    return len(others) < len(distinct) and all(map(any_quantity, others))


def is_minority(count: int, total: int) -> bool:
    """Whether so few cells are better taken for mistakes than for a sign of another format."""
    return count <= max(1, _MINORITY * total)


def _mostly_quantities(cells: list[str]) -> bool:
    quantities = list(map(any_quantity, cells))
    units = [quantity and quantity.unit for quantity in quantities]
    uniform = len(set(units)) == 1 and units[0] is not None
    bases = Counter(UNITS[unit].base for unit in units if unit in UNITS)
    return uniform or bases.total() == len(units) > 0 or max(bases.values(), default=0) * 2 >= len(units) > 0


def voted_mark(cells: pl.Series, earlier: DecimalMark | None = None) -> DecimalMark | None:
    """The decimal mark of the cells that can be read in only one way. A few leave `earlier` standing."""
    telling = cells.filter(cells.str.contains("[.,]") & ~cells.str.contains(_EITHER_MARK))
    votes = Counter(mark for cell in telling.head(100) for mark in _MARKS if parse_quantity(cell, mark))
    if votes["."] == votes[","]:
        return None
    distinct = cells.drop_nulls().n_unique() if earlier else 0
    if distinct > 1 and is_minority(telling.n_unique(), distinct):
        return earlier
    return max(_MARKS, key=votes.__getitem__)


class NumberReader:
    """Reads one column, batch after batch. Its decimal mark and its unit, once found, hold for every row."""

    def __init__(
        self,
        mark: DecimalMark | None,
        separator: str | None,
        column: Column,
        neighbours: Callable[[], DecimalMark | None],
        earlier: DecimalMark | None = None,
    ) -> None:
        self.mark = mark
        self.base: str | None = None
        """The unit that the values are in, or "" for none."""
        self.guessed_from: str | None = None
        """A cell such as 1.234, if only custom decided the mark."""
        self._separator = separator
        self._column = column
        self._neighbours = neighbours
        self._earlier = earlier

    def read(self, cells: pl.Series) -> Parsed:
        if cells.dtype != pl.String:
            numbers = cells.dt.total_microseconds() / 1e6 if cells.dtype == pl.Duration else cells
            return Parsed(_finite(numbers.cast(pl.Float64)), cells, [])
        if self.mark is None and cells.cast(pl.Int64, strict=False).null_count() > cells.null_count():
            self.mark = self._settle_mark(cells)
        echo, plain = self._read_plain(cells)
        values = _finite(plain)
        absent = np.isnan(values)
        unread = np.count_nonzero(absent) - cells.null_count()
        if self.base is None and len(cells) > cells.null_count():
            self.base = _usual_base(sample_cells(cells)) if unread else ""
            if self.base:
                return self.read(cells)
        if not unread:
            return Parsed(values, echo, [])
        return self._read_formatted(cells, echo, values, np.flatnonzero(absent))

    def explain(self, cell: str) -> str:
        """Why `cell` is unreadable."""
        if (quantity := parse_quantity(cell, self.mark or ".")) is not None:
            mixed = f"{quantity.unit or 'no unit'} and {self.base or 'no unit'}"
            return f"{quoted([cell])} mixes units that do not convert ({mixed})"
        if any_quantity(cell):
            return f"{quoted([cell])} does not use the column's decimal mark {self.mark!r}"
        return f"{quoted([cell])} is not a number"

    def _read_plain(self, cells: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The cells that Polars can read all at once, as text and as numbers. The others come back null."""
        if self.base:
            return cells, _NOTHING.new_from_index(0, len(cells))
        if self.mark == ",":  # Polars would need a query for each column, which live input cannot wait for.
            pointed = [cell and cell.replace(".", "?").replace(",", ".") for cell in cells.to_list()]
            cells = pl.Series(cells.name, pointed, pl.String)
        plain = cells.cast(pl.Float64, strict=False)
        if plain.null_count() > cells.null_count():
            cells = cells.str.strip_chars()
            plain = cells.cast(pl.Float64, strict=False)
        return cells, plain

    def _read_formatted(
        self, cells: pl.Series, echo: pl.Series, values: NDArray[np.float64], rows: NDArray[np.intp]
    ) -> Parsed:
        texts = cells[rows].to_list()
        spellings = {text: self._normalize(text or "") for text in set(texts)}
        normalized = pl.Series([spellings[text] or None for text in texts], dtype=pl.String)
        values[rows] = _finite(normalized.cast(pl.Float64))
        unread = {text: is_word(text) for text, spelling in spellings.items() if spelling is None}
        odd = [(row, unread[text]) for row, text in zip(rows.tolist(), texts, strict=True) if text in unread]
        echo = echo.clone().scatter(rows, normalized)
        return Parsed(
            values, echo, [row for row, word in odd if not word], [row for row, word in odd if word]
        )

    def _normalize(self, cell: str) -> str | None:
        """The cell as a plain number in the base unit: empty if missing, None if unreadable."""
        quantity = parse_quantity(cell, self.mark or ".")
        if quantity is None:
            return "" if is_missing(cell) else None
        unit = (
            Unit(quantity.unit)
            if quantity.unit == self.base
            else UNITS.get(quantity.unit, Unit(quantity.unit))
        )
        if unit.base != self.base:
            understood = self.base in CURRENCIES or self.base in UNSCALED or float(quantity.number) == 0
            return quantity.number if not quantity.unit and understood else None
        if unit.factor == 1:
            return quantity.number
        return repr(float(Decimal(quantity.number) * Decimal(repr(unit.factor)))).removesuffix(".0")

    def _settle_mark(self, cells: pl.Series) -> DecimalMark | None:
        pointed = cells.cast(pl.Float64, strict=False)
        customary = self._separator in (",", None) and self._earlier != ","
        if customary and pointed.null_count() == cells.null_count():
            certain = any(
                "." in cell and not re.match(_EITHER_MARK, cell)
                for cell in cells.head(_GLANCED_CELLS)
                if cell
            )
            if certain or self._neighbours() != ",":
                return "."
        if not _MARKED.search(" ".join(filter(None, cells.to_list()))):
            return None
        votes = (voted_mark(part, self._earlier) for part in chain([cells], self._column()))
        shown = next(filter(None, votes), None) or self._neighbours()
        return shown or self._earlier or self._customary_mark(cells)

    def _customary_mark(self, cells: pl.Series) -> DecimalMark | None:
        """The mark of a column in which every 1.234 or 1,234 can be read both ways."""
        marked = cells.filter(cells.str.contains("[.,]"))
        example = next((cell for cell in sample_cells(marked) if any_quantity(cell)), None)
        if example is None:
            return None
        self.guessed_from = example
        has_whole = any(part.str.contains(r"^\D*\d+\D*$").any() for part in chain([cells], self._column()))
        if "," in example and self._separator == ";":
            return ","
        if "," in example and (self._separator == "," or has_whole):
            return "."
        if "," not in example and not (self._separator == ";" and has_whole):
            return "."
        raise OptionNeededError(
            f"column {quoted([cells.name])}: {quoted([example])} may hold thousands or decimals",
            "pass --decimal . or --decimal ,",
            "give its numbers with a decimal point and no mark between thousands",
        )


def _usual_base(cells: list[str]) -> str | None:
    units = [quantity.unit for quantity in map(any_quantity, cells) if quantity]
    if not units:
        return None
    if set(units) == {"K"}:  # Kelvin, unless other cells show that it means thousands.
        return "K"
    bases = Counter(UNITS[unit].base if unit in UNITS else unit for unit in units)
    zeros = sum(cell.strip() == "0" for cell in cells)
    bases[""] -= zeros
    return bases.most_common(1)[0][0]


def _finite(numbers: pl.Series) -> NDArray[np.float64]:
    values = numbers.to_numpy()
    return np.where(np.isfinite(values), values, math.nan)
