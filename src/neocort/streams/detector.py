"""The anomaly detector, as users call it."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neocort.core.arrays import Arrays, Bytes, Floats, Integers
from neocort.core.checks import positive, require
from neocort.core.jit.struct import Checkpoint
from neocort.streams.classic import Classic, ClassicState
from neocort.streams.controls import DEFAULTS, checked_control, field_controls, named_fields, require_fields
from neocort.streams.detection.incidents import Incidents, detect, detect_one
from neocort.streams.detection.kernel import DetectorState, new_detector_state
from neocort.streams.detection.log import IncidentLog, News
from neocort.streams.detections import Detection, Detections, Verdicts, verdicts
from neocort.streams.stream_model import StreamModel, default_names

_CELLS_PER_CALL = 20_000  # between calls, Ctrl-C is heard


@dataclass(frozen=True, eq=False)
class Detector(StreamModel[DetectorState | ClassicState]):
    """Finds anomalies in a stream of one or many fields as it learns it, with nothing to tune.

    Args:
        seed: Decides the classic pipeline's random choices. The default one makes none that show.
        fields: The fields' names, for causes. By default the first input decides them.
        sensitivity: Above 1 finds more and raises more false alerts; under 1 does the opposite.
        direction: "up" if only a rise is a fault, "down" if only a fall is, or "both".
        min_change: The least departure from the expected value that is a fault, in the field's unit.
        kind: "gauge", "counter" (a running total, whose rate is watched), or "auto" to work it out.
            This and the two before it may each be a mapping from field names to such values.
        pipeline: Set by `Detector.classic`.

    >>> import numpy as np
    >>> values = np.sin(np.arange(3000) / 8) + np.random.default_rng(0).normal(0, 0.05, 3000)
    >>> detector = Detector()
    >>> int(detector.run(values).alert.sum())
    0
    >>> one = detector.step(5.0)
    >>> one.alert, one.status
    (True, 'incident')
    """

    _: KW_ONLY
    sensitivity: float = 1.0
    direction: Any = "both"
    min_change: Any = 0.0
    kind: Any = "auto"
    pipeline: Classic | None = None

    @classmethod
    def classic(
        cls, low: float, high: float, seed: int = 0, *, punishment: bool = False, **more: Any
    ) -> "Detector":
        """The textbook pipeline for one field whose values run from about `low` to `high`.

        A random distributed scalar encoder and the time of day feed a spatial pooler, a temporal
        memory and anomaly likelihood. `punishment` selects the memory settings that forget.
        Ahmad, Lavin, Purdy and Agha 2017, "Unsupervised real-time anomaly detection for streaming data".

        >>> Detector.classic(0, 100).run([10, 20, 30] * 100).raw[[0, -1]]
        array([1., 0.])
        """
        return cls(seed, pipeline=Classic(low, high, punishment), **more)

    def _checked(self) -> dict[str, Any]:
        require(isinstance(self.pipeline, Classic | None), "pipeline must be set by Detector.classic")
        checked = super()._checked() | {"sensitivity": positive("sensitivity", self.sensitivity)}
        controls = {name: checked_control(name, getattr(self, name)) for name in DEFAULTS}
        for name, value in controls.items():
            refusal = f"the classic detector has no expected value, so it takes no {name}; Detector() does"
            require(self.pipeline is None or value == DEFAULTS[name], refusal)
        return checked | controls

    @property
    def _controls(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in DEFAULTS}

    def _new_state(self) -> DetectorState | ClassicState:
        return self._state_of(tuple(self.fields), bound=bool(self.fields))

    def _first_state(self, names: tuple[str, ...]) -> DetectorState | ClassicState:
        return self._state_of(names) if len(names) > 1 or named_fields(self._controls) else self.state

    def _state_of(self, names: tuple[str, ...], bound: bool = True) -> DetectorState | ClassicState:
        """A state for these fields. Until a detector is `bound` to any, it has a state for one."""
        names, incidents = names or default_names(1), Incidents(sensitivity=self.sensitivity)
        if self.pipeline is not None:
            return self.pipeline.new_state(len(names), incidents, self.seed)
        remedy = "; name the fields with fields=" * (names == default_names(len(names)))
        for name, value in self._controls.items() if bound else ():
            require_fields(name, named_fields({name: value}), names, remedy)
        return new_detector_state(field_controls(self._controls, names), incidents, self.seed)

    def step(self, value: Any, time: Any = None, learn: bool = True) -> Detection:
        """Take one row.

        Args:
            value: A number, a sequence with one for each field, or a mapping from field names.
                None, NaN and infinity are missing values.
            time: A `datetime` or `datetime64`, if the stream has times.
            learn: Whether the model learns from the row.
        """
        with self.lock:
            values, times = self._take_row(value, time)
            inputs, out, names = (values, times, times, self._lone_day), self._lone_verdict, self.field_names
            one = detect_one(self.state, inputs, times, bool(learn), out, self._explain, self._log, names)
            if len(names) == 1:
                one.expected, one.lower, one.upper = out.expected.item(), out.lower.item(), out.upper.item()
            else:
                one.expected, one.lower, one.upper = (
                    out.expected[0].copy(),
                    out.lower[0].copy(),
                    out.upper[0].copy(),
                )
            return one

    @cached_property
    def _lone_verdict(self) -> Verdicts:
        return verdicts(1, len(self.field_names))

    @cached_property
    def _lone_day(self) -> Bytes:
        return np.zeros(1, np.uint8)

    @cached_property
    def _log(self) -> IncidentLog:
        return IncidentLog()

    def _run_rows(self, values: Floats, times: Integers, learn: bool, flat: bool) -> Detections:
        names = self.field_names or default_names(max(values.shape[1], 1))
        stride = _CELLS_PER_CALL // len(names)
        out, causes, news = verdicts(len(values), len(names), stride), dict[int, str](), News([], {})
        columns = (values, times, times, np.zeros(len(times), np.uint8))
        for first in range(0, len(values), stride):
            stop = min(first + stride, len(values))
            inputs, part = tuple(column[first:stop] for column in columns), out.of_rows(first, stop)
            found = detect(self.state, inputs, 0, stop - first, learn, part, self._explain)
            self._log.take(part, times[first:stop], found, names, news, first)
            causes |= {first + row: cause for row, cause in found.items()}
        incidents = self._log.incidents(news, names) if len(values) else []
        banded = names if self.pipeline is None else ()
        return Detections.of(out, causes, incidents, news.recoveries, banded, flat=flat and len(names) == 1)

    def _explain(self, _: int) -> str:
        return self.state.explain(self.field_names)

    def _checkpoint(self) -> Callable[[], None]:
        """A function that undoes every row from now on, as often as it is called. See `Checkpoint`."""
        state, log = Checkpoint(self.state), self._log.copy()

        def go_back() -> None:
            state.go_back()
            vars(self)["_log"] = log.copy()

        return go_back

    def _export(self) -> Arrays:
        return super()._export() | self._log.export()

    def _restore(self, arrays: Arrays) -> None:
        super()._restore(arrays)
        self._log.restore(arrays, len(self.field_names))
