"""The encoder for records of several named fields."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neocort.core.arrays import Indices
from neocort.core.checks import require
from neocort.core.errors import InputError
from neocort.core.model import Model
from neocort.encoders.base import MAX_BITS, Encoder


@dataclass(frozen=True)
class CompositeEncoder(Encoder):
    """Several encoders end to end, each reading its own field.

    `encode` takes a record (a mapping from names to values), a list of records, or a table: a mapping
    from names to columns, a data frame or a structured array. Fields that it has no encoder for are ignored.

    Args:
        fields: Each field's name and encoder, in order.

    >>> from neocort.encoders import CategoryEncoder, ScalarEncoder
    >>> load, mode = ScalarEncoder(0, 1, size=4, active=2), CategoryEncoder(["on"], active=1)
    >>> encoder = CompositeEncoder({"load": load, "mode": mode})
    >>> encoder.encode({"load": 1.0, "mode": "on"}), encoder.span("mode")
    (SDR(6, [2, 3, 4]), slice(4, 6, None))
    """

    fields: Mapping[str, Encoder] | Sequence[tuple[str, Encoder]]

    def _checked(self) -> dict[str, Any]:
        fields = dict(self.fields)
        valid = all(
            isinstance(name, str) and isinstance(encoder, Encoder) for name, encoder in fields.items()
        )
        require(valid and 0 < len(fields) == len(self.fields), "fields must map distinct names to encoders")
        require(self.size <= MAX_BITS, f"fields must have at most {MAX_BITS:,} bits in all")
        return {"fields": tuple(fields.items())}

    @property
    def size(self) -> int:  # type: ignore[override]
        """The number of bits."""
        return sum(encoder.size for encoder in dict(self.fields).values())

    def span(self, name: str) -> slice:
        """Where a field's bits lie."""
        start = 0
        for field, encoder in dict(self.fields).items():
            if field == name:
                return slice(start, start + encoder.size)
            start += encoder.size
        raise InputError(f"the encoder has no field {name!r}")

    def positions(self, values: Any) -> Indices:
        before = [(model.state, model.state.export()) for model in self._models()]
        try:
            return self._side_by_side(values)
        except InputError:  # a refused record must leave no trace in the encoders that remember
            for state, arrays in before:
                state.restore(arrays)
            raise

    def _models(self) -> Iterator[Model[Any]]:
        for encoder in dict(self.fields).values():
            if isinstance(encoder, CompositeEncoder):
                yield from encoder._models()
            elif isinstance(encoder, Model):
                yield encoder

    def _side_by_side(self, values: Any) -> Indices:
        parts, start = [], 0
        for name, encoder in dict(self.fields).items():
            column = (
                [_field(row, name) for row in values]
                if isinstance(values, Sequence)
                else _field(values, name)
            )
            try:
                size, positions = encoder._valid_positions(column)
            except InputError as error:
                raise InputError(f"field {name!r}: {error}") from None
            parts.append(np.where(positions >= 0, positions + start, positions))
            start += size
        if len({len(part) for part in parts}) > 1:
            raise InputError("the fields have different numbers of rows")
        return np.hstack(parts)

    def _is_one(self, values: Any) -> bool:
        name, encoder = next(iter(dict(self.fields).items()))
        return not isinstance(values, Sequence) and encoder._is_one(_field(values, name))


def _field(record: Any, name: str) -> Any:
    try:
        return record[name]
    except Exception:  # each kind of table has an error of its own for this
        raise InputError(f"the input has no field {name!r}") from None
