"""What is particular to `neocort forecast`: its model, its summary and its report."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from neocort.core.checks import whole
from neocort.core.errors import InputError
from neocort.files import Layout
from neocort.jobs.job import ResultColumns, Stream, rows_in_streams, write_report
from neocort.streams import Forecaster, Forecasts
from neocort.streams.fleet.partitions import Partition
from neocort.streams.forecaster import LONGEST_HORIZON
from neocort.streams.forecasting.backtest import Backtest
from neocort.tables.column_names import find_column
from neocort.tables.messages import counted, quoted

_SUMMED_HORIZONS = 8


class ForecastTask:
    """The task of forecasting, for `neocort.jobs.runner.run`. Without `target`, each table's first value."""

    answered = False

    def __init__(
        self,
        horizons: Sequence[int] = (1,),
        target: str | None = None,
        *,
        report: Path | None = None,
        title: str = "Forecast report",
    ) -> None:
        self.rows = 0
        self._horizons = tuple(dict.fromkeys(whole("--horizon", n, 1, LONGEST_HORIZON) for n in horizons))
        self._target = target
        self._backtests: dict[Stream, Backtest] = {}
        self._contexts: set[str] = set()
        self._path = report
        if report is not None:
            from neocort.plots import ForecastReport

            self._report = ForecastReport(self._horizons, title)

    def model(self, layout: Layout) -> Forecaster:
        if layout.symbols:
            raise InputError(f"column {quoted(layout.symbols[:1])} holds text, and only numbers are forecast")
        target = self._target_among(layout.values)
        if len(layout.values) > 1:
            self._contexts.add(target)
        return Forecaster(self._horizons, fields=layout.values, target=target)

    def select(self, columns: ResultColumns) -> None:
        return None

    def observe(self, stream: Stream, partition: Partition, results: Forecasts) -> None:
        self.rows += len(results)
        place = stream.fields.index(self._target_among(stream.fields))
        if stream not in self._backtests:
            self._backtests[stream] = Backtest(self._horizons)
        values = partition.values[:, place]
        due = self._backtests[stream].add(values, results)
        if self._path is not None:
            self._report.add(stream.name, stream.fields[place], values, partition.times, *due)

    def note_failure(self, name: str, reason: str) -> None:
        if self._path is not None:
            self._report.failures[name] = reason

    def finish(self) -> list[str]:
        lines = [rows_in_streams(self.rows, len(self._backtests))]
        if self._contexts:
            lines.append(f"forecast {quoted(sorted(self._contexts), 3)}, with the other values as context")
        if self.rows:
            lines += filter(None, map(self._summary, range(min(len(self._horizons), _SUMMED_HORIZONS))))
        if self._path is not None:
            for stream, backtest in self._backtests.items():
                self._report.conclude(stream.name, **backtest.scores._asdict(), **backtest.latest._asdict())
            lines.append(write_report(self._report.write, self._path, self.rows))
        return lines

    def _target_among(self, fields: Sequence[str]) -> str:
        return fields[0] if self._target is None else find_column(self._target, fields, "a value column")

    def _summary(self, place: int) -> str:
        """One horizon's scores. Streams differ in unit, so for many it gives the median ratio of errors."""
        scores = np.array([each.scores for each in self._backtests.values()])[:, :, place]
        rows, error, last_error, inside = scores[scores[:, 0] > 0].T
        if not len(rows):
            return ""
        parts = [f"{np.average(inside, weights=rows):.0%} inside the interval"]
        moved = (last_error > 0) & np.isfinite(last_error)
        if len(scores) == 1:
            parts.insert(0, f"mean error {error[0]:.4g}, against {last_error[0]:.4g} for the last value")
        elif moved.any():
            share = np.median(error[moved] / last_error[moved])
            parts.insert(0, f"error {share:.2f} times the last value's in the median stream")
        return f"{counted(self._horizons[place], 'row')} ahead: {'; '.join(parts)}"
