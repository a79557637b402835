"""What an experiment returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from neocort.plots.experiment import ExperimentReport, Picture, plain


class Titled(Protocol):
    """What an outcome is shown under, such as an `Experiment` of the catalogue."""

    @property
    def name(self) -> str: ...
    @property
    def summary(self) -> str: ...


@dataclass(frozen=True)
class Figure:
    """One result beside the published one.

    Args:
        label: What was measured, with its unit.
        measured: A number or text. Infinity stands for never.
        published: The source's figure, if it gives one.
        form: The format of both, if they are numbers.
    """

    label: str
    measured: float | str
    published: float | str | None = None
    form: str = ",.4g"

    def row(self) -> tuple[str, str, str]:
        """The label and both figures as text.

        >>> Figure("Accuracy", 0.987, form=".1%").row()
        ('Accuracy', '98.7%', '')
        """
        return self.label, self._text(self.measured), self._text(self.published)

    def _text(self, value: float | str | None) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        return "never" if value == math.inf else format(value, self.form)


@dataclass(frozen=True)
class Outcome:
    """An experiment's results.

    Args:
        source: Where the published figures come from.
        figures: Ours beside those.
        charts: The report's pictures.
        notes: How the figures were taken, and where that departs from the source.
    """

    source: str
    figures: Sequence[Figure]
    charts: Sequence[Picture] = ()
    notes: Sequence[str] = ()

    def as_data(self, experiment: Titled) -> dict[str, Any]:
        """Everything as JSON data. A number that is not finite becomes None."""
        figures = [
            {"label": each.label, "measured": plain(each.measured), "published": plain(each.published)}
            for each in self.figures
        ]
        heading = {"name": experiment.name, "summary": experiment.summary, "source": self.source}
        return heading | {"figures": figures, "notes": list(self.notes), "charts": plain(self.charts)}

    def report(self, experiment: Titled) -> ExperimentReport:
        """The page that shows it."""
        rows = [figure.row() for figure in self.figures]
        title = f"Experiment: {experiment.name}"
        return ExperimentReport(title, experiment.summary, self.source, rows, self.charts, self.notes)
