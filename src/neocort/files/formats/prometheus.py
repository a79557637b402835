"""The response of Prometheus to a query, as records with a key for each label."""

from collections.abc import Iterator
from typing import Any

from neocort.core.errors import InputError
from neocort.tables.messages import counted
from neocort.tables.source import Hints, unique_names

_FAILURE_FIELDS = frozenset(["status", "errorType", "error", "data", "warnings", "infos"])


def is_response(document: Any) -> bool:
    """Whether JSON is a whole response, or just its `data`."""
    if not isinstance(document, dict):
        return False
    data = document.get("data", document)
    failed = document.get("status") == "error" and document.keys() <= _FAILURE_FIELDS
    return failed or (isinstance(data, dict) and {"resultType", "result"} <= data.keys())


class Response:
    """The samples that are numbers, one series after another."""

    def __init__(self, response: dict[str, Any]) -> None:
        if response.get("status") == "error":
            raise InputError(f"holds no data but an error from Prometheus: {response.get('error')!r}")
        try:
            results = response.get("data", response)["result"]
            labels = list(dict.fromkeys(label for series in results for label in series["metric"]))
            self._time, self._value, *keys = unique_names(["time", "value", *labels])
            self._series = [
                (dict(zip(keys, map(series["metric"].get, labels), strict=True)), _samples(series, "value"))
                for series in results
            ]
            histograms = sum(len(_samples(series, "histogram")) for series in results)
            notices = [*(response.get("warnings") or ()), *(response.get("infos") or ())]
        except (KeyError, TypeError, ValueError, AttributeError):
            raise InputError(
                "is not the answer to a query for series: each result needs 'metric' and 'values'; "
                "export it from /api/v1/query_range"
            ) from None
        warnings = [f"Prometheus says: {notice!r}" for notice in notices]
        if histograms:
            remedy = "to model them, query histogram_count() or histogram_quantile() of the metric"
            if not len(self):
                raise InputError(f"all of its {counted(histograms, 'sample')} are histograms; {remedy}")
            warnings.append(f"left out {counted(histograms, 'histogram sample')}; {remedy}")
        self.hints = Hints(
            self._time, tuple(keys), labelled=True, row_word="sample", warnings=tuple(warnings)
        )

    def __len__(self) -> int:
        return sum(len(samples) for _, samples in self._series)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for labels, samples in self._series:
            for time, value in samples:
                yield {self._time: time, **labels, self._value: value}


def _samples(series: dict[str, Any], kind: str) -> list[tuple[Any, Any]]:
    """A range query gives a list under the kind's plural, and an instant query one sample under its name."""
    samples = [series[kind]] if kind in series else series.get(f"{kind}s", ())
    return [(time, sample) for time, sample in samples]
