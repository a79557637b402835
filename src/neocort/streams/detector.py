"""The anomaly detector, as users call it."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

from neocort.core.arrays import Floats, Integers
from neocort.core.checks import positive, require
from neocort.streams.classic import Classic, ClassicState
from neocort.streams.detection.incidents import Incidents, detect, detect_one
from neocort.streams.detection.kernel import DetectorState, new_detector_state
from neocort.streams.detections import Detection, Detections, Verdicts, verdicts
from neocort.streams.stream_model import StreamModel

_CELLS_PER_CALL = 20_000  # between calls, Ctrl-C is heard


@dataclass(frozen=True, eq=False)
class Detector(StreamModel[DetectorState | ClassicState]):
    """Finds anomalies in a stream of one or many fields as it learns it, with nothing to tune.

    Args:
        seed: Decides the classic pipeline's random choices. The default one makes none that show.
        fields: The fields' names, for causes. By default the first input decides them.
        sensitivity: Above 1 finds more and raises more false alerts; under 1 does the opposite.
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
        return super()._checked() | {"sensitivity": positive("sensitivity", self.sensitivity)}

    def _state_for(self, field_count: int) -> DetectorState | ClassicState:
        build = new_detector_state if self.pipeline is None else self.pipeline.new_state
        return build(field_count, Incidents(sensitivity=self.sensitivity), self.seed)

    def step(self, value: Any, time: Any = None, learn: bool = True) -> Detection:
        """Take one row.

        Args:
            value: A number, a sequence with one for each field, or a mapping from field names.
                None, NaN and infinity are missing values.
            time: A `datetime` or `datetime64`, if the stream has times.
            learn: Whether the model learns from the row.
        """
        with self.lock:
            row = self._take_row(value, time)
            return detect_one(self.state, row, bool(learn), self._lone_verdict, self._explain)

    @cached_property
    def _lone_verdict(self) -> Verdicts:
        return verdicts(1)

    def _run(self, values: Floats, times: Integers, learn: bool) -> Detections:
        out, causes, stride = (
            verdicts(len(values)),
            dict[int, str](),
            _CELLS_PER_CALL // max(values.shape[1], 1),
        )
        for first in range(0, len(values), stride):
            stop = min(first + stride, len(values))
            causes |= detect(self.state, (values, times), first, stop, learn, out, self._explain)
        return Detections.of(out, causes)

    def _explain(self, _: int) -> str:
        return self.state.explain(self.field_names)
