"""The detector for streams of events, as users call it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Arrays
from neocort.core.checks import positive, require
from neocort.core.errors import InputError
from neocort.core.labels import Label, as_label, as_labels
from neocort.core.times import NO_TIME, as_time, as_times
from neocort.htm.ranking import as_mapping
from neocort.streams.detection.incidents import Incidents, detect, detect_one
from neocort.streams.detection.log import IncidentLog, News
from neocort.streams.detections import Detection, Detections, Verdicts, verdicts
from neocort.streams.frames import answer, check_room, is_table
from neocort.streams.sequence_model import SymbolModel
from neocort.streams.stream_model import RowModel
from neocort.streams.symbols.events import EventDetectorState

if TYPE_CHECKING:
    from neocort.tables.frames import Rows

_MAX_NAME = 60  # characters


@dataclass(frozen=True, eq=False)
class EventDetector(RowModel, SymbolModel[EventDetectorState]):
    """Finds an event that is out of order, or new, in a stream of events as it learns it.

    An event is a string or a number, and None is missing. A branch that the stream takes at random
    is learned as normal, however rare. The other parameters are those of `SequenceModel`.

    Args:
        seed: Decides the model's random choices.
        fields: The one field's name, for causes.
        sensitivity: Above 1 finds more and raises more false alerts; under 1 does the opposite.

    >>> detector = EventDetector()
    >>> int(detector.run(["open", "read", "close"] * 200).alert.sum())
    0
    >>> detector.step("open").alert, detector.step("close").cause
    (False, "event: 'close' out of order, expected 'read'")
    """

    _: KW_ONLY
    fields: Sequence[str] = ()
    sensitivity: float = 1.0

    def _checked(self) -> dict[str, Any]:
        fields = tuple(self.fields) if isinstance(self.fields, list | tuple) else (self.fields,)
        valid = len(fields) <= 1 and all(isinstance(name, str) for name in fields)
        require(valid, f"fields must name the one field of events, not {self.fields!r}")
        sensitivity = positive("sensitivity", self.sensitivity)
        return super()._checked() | {"fields": fields, "sensitivity": sensitivity}

    def _new_state(self) -> EventDetectorState:
        return EventDetectorState(
            sequences=self._new_sequences(), incidents=Incidents(sensitivity=self.sensitivity)
        )

    @property
    def field_names(self) -> tuple[str, ...]:
        """The name of the field."""
        return tuple(self.fields) or ("event",)

    def step(self, symbol: Any, time: Any = None, learn: bool = True) -> Detection:
        """Take one event. Only the order of events counts: `time` only dates the incidents."""
        event, learn, times = as_label(symbol, "an event"), bool(learn), np.array([as_time(time)])
        with self.lock:
            slots = np.array((self._vocabulary.slot(event, learn, self.state),), np.int32)
            out, explain = self._lone_verdict, partial(self._explain, [event])
            return detect_one(self.state, slots, times, learn, out, explain, self._log, self.field_names)

    @cached_property
    def _lone_verdict(self) -> Verdicts:
        return verdicts(1)

    @cached_property
    def _log(self) -> IncidentLog:
        return IncidentLog()

    def run(self, symbols: Any, times: Any = None, learn: bool = True) -> Any:
        """Take many events, oldest first. It equals `step` on each, and is faster.

        A data frame comes back with the result columns added. Its events are the column that `fields` names,
        or else its only column of text.
        """
        if is_table(symbols):
            table = self._read_table(symbols, times)
            check_room(symbols, self.run([]))
            results = self.run(table.values, table.dated, learn)
            return answer(symbols, results, newest_first=table.layout.newest_first)
        events, learn = as_labels(symbols, "events"), bool(learn)
        times = np.full(len(events), NO_TIME) if times is None else as_times(times)
        if len(times) != len(events):
            raise InputError(f"there are {len(times)} times for {len(events)} events")
        out, slots, causes = verdicts(len(events)), np.empty(len(events), np.int32), dict[int, str]()
        explain = partial(self._explain, events)
        with self.lock:
            for rows, piece in self._vocabulary.pieces(events, learn, self.state):
                slots[rows] = piece
                causes |= detect(self.state, slots, rows.start, rows.stop, learn, out, explain)
            self._log.take(out, times, causes, self.field_names, news := News([], {}))
            incidents = self._log.incidents(news, self.field_names) if events else []
        return Detections.of(out, causes, incidents, news.recoveries, flat=True)

    def _export(self) -> Arrays:
        return super()._export() | self._log.export()

    def _restore(self, arrays: Arrays) -> None:
        super()._restore(arrays)
        self._log.restore(arrays, 1)

    def _as_rows(self, values: Any) -> NDArray[Any]:
        return np.array(as_labels(values, "events"), object)

    def _read_table(self, table: Any, times: Any = None, keys: Any = None) -> "Rows":
        from neocort.tables.frames import Frame

        return Frame(table).read_events(times, self.fields, keys=keys)

    def _explain(self, events: list[Label | None], row: int) -> str:
        state, event = self.state, events[row]
        chances = as_mapping(self._vocabulary.labels, state.expected.tolist(), state.chances.tolist())
        likely = [_quoted(name) for name, chance in chances.items() if chance >= state.chances[0] / 20]
        fault = "never seen before" if state.was_new else "out of order"
        return f"{self.field_names[0]}: {_quoted(event)} {fault}, expected {' or '.join(likely) or 'none'}"


def _quoted(event: Label | None) -> str:
    text = str(event)
    return repr(text if len(text) <= _MAX_NAME else f"{text[: _MAX_NAME - 3]}...")
