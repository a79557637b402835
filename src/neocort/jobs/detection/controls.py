"""The detector's controls as the command's options spell them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from neocort.core.checks import require
from neocort.core.errors import ParameterError
from neocort.files import Layout
from neocort.streams.controls import DEFAULTS, checked_control, require_fields
from neocort.streams.local_time import checked_holidays, checked_spans, checked_timezone
from neocort.tables.messages import quoted


@dataclass(frozen=True)
class Controls:
    """Each is what the option of that name was given. The first three hold `VALUE` or `FIELD=VALUE`."""

    direction: Sequence[str] = ()
    min_change: Sequence[str] = ()
    kind: Sequence[str] = ()
    timezone: str | None = None
    holidays: Sequence[str] = ()
    ignore_span: Sequence[str] = ()

    def __post_init__(self) -> None:
        """Refuse a bad value before any input is waited for."""
        for control in DEFAULTS:
            self._by_field(control)
        self._calendar()

    def parameters(self, layout: Layout) -> dict[str, Any]:
        """The detector's parameters for an input with these columns."""
        given = [each.name for each in fields(self) if getattr(self, each.name)]
        if layout.symbols and given:
            text = quoted(layout.symbols[:1])
            raise ParameterError(f"{_option(given[0])} is for numbers, but column {text} holds text")
        if not layout.calendar and (dated := [name for name in given if name not in DEFAULTS]):
            raise ParameterError(
                f"{_option(dated[0])} needs dates; name a column that holds them with --time"
            )
        parameters = self._calendar()
        for control in DEFAULTS:
            named = self._by_field(control)
            usual = named.pop(None, DEFAULTS[control])
            require_fields(_option(control), [*map(str, named)], layout.values)
            each = {name: named.get(name, usual) for name in layout.values}
            unusual = {name: value for name, value in each.items() if value != DEFAULTS[control]}
            parameters[control] = unusual if len({*each.values()}) > 1 else next(iter(each.values()), usual)
        return parameters

    def _by_field(self, control: str) -> dict[str | None, Any]:
        """A control's value for each field that it names, and under None for the others."""
        values, option = dict[str | None, Any](), _option(control)
        for text in getattr(self, control):
            name, equals, word = text.rpartition("=")
            value = checked_control(
                control, _number(word) if control == "min_change" else word.strip(), option
            )
            twice = f"{option} is given two values" + f" for {quoted([name])}" * bool(equals)
            require(values.setdefault(name if equals else None, value) == value, f"{twice}; give one")
        return values

    def _calendar(self) -> dict[str, Any]:
        zone = checked_timezone(self.timezone, "--timezone")
        days = [day.strip() for text in self.holidays for day in text.split(",")]
        return {
            "timezone": zone,
            "holidays": checked_holidays(days, "--holidays"),
            "ignore_spans": checked_spans(list(self.ignore_span), zone, "--ignore-span"),
        }


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


def _number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
