"""What the name of a column suggests."""

import re
from collections.abc import Sequence

from neocort.core.errors import InputError
from neocort.tables.messages import quoted
from neocort.tables.source import Hints


def _vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_TIME_WORDS = _vocabulary(
    "time times timestamp timestamps datetime date dates ts t dt ds epoch unix unixtime clock stamp elapsed "
    "timestep zeit zeitstempel zeitpunkt datum uhrzeit fecha hora heure temps horodatage tijd ora "
    "时间 日期 時刻 日時 日付 время дата"
)
_PERIOD_WORDS = _vocabulary("year month week day hour minute period jahr monat tag")
_UNIT_WORDS = _vocabulary("s sec secs second seconds ms millis milliseconds us µs ns min minutes h hours")
_QUALIFIERS = _vocabulary("utc gmt local in since start event sample log record relative rel")
_IDENTIFIER_WORDS = _vocabulary(
    "id uuid guid key serial mac address sensor device host hostname node channel station site machine meter "
    "probe unit instance pod server series entity metric source name room gerät kanal"
)
_INSTRUMENT_WORDS = _vocabulary("sensor channel meter probe metric series source unit")
_OCCURRENCE_WORDS = _vocabulary("event message transaction order request log entry reading measurement")
_TEXT_WORDS = _vocabulary(
    "status state mode result outcome quality flag severity health condition type kind category class label "
    "event error reason message note comment description version region zone location country user"
)
_ROW_NUMBER = re.compile(
    r"|#|n|i|no|nr|num|id|idx|index|row|line|seq|sequence|sample|step|tick|frame|record|unnamed \d+"
    r"|(row|line|seq|sample|record) (id|no|nr|num|number|index)|index level \d+|level \d+"
)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def means_time(name: str) -> bool:
    """Whether a name says time and nothing else: `Time (s)` does, `response_time` does not."""
    words = set(_words(name))
    timely = _TIME_WORDS | _PERIOD_WORDS | _UNIT_WORDS
    telling = {word for word in words & timely if word not in _UNIT_WORDS or len(word) > 3}
    return bool(telling) and words <= timely | _QUALIFIERS and name != "T"  # T is a temperature.


def surely_time(name: str) -> bool:
    """Whether a name says time, and not a unit or a period that might be measured as well."""
    return means_time(name) and mentions_time(name)


def mentions_time(name: str) -> bool:
    words = _words(name)
    return not _TIME_WORDS.isdisjoint(words) or words[-1:] == ["at"]


def mentions_time_unit(name: str) -> bool:
    return not (_UNIT_WORDS | {"elapsed"}).isdisjoint(_words(name))


def means_row_number(name: str) -> bool:
    return _ROW_NUMBER.fullmatch(" ".join(_words(name))) is not None


def mentions_row_number(name: str) -> bool:
    return any(map(_ROW_NUMBER.fullmatch, _words(name)))


def means_identifier(name: str) -> bool:
    """Whether a name says which thing a row is about: `Device No.` does, `sensor_temp` does not."""
    words = _words(name)
    if words[-1:] and words[-1] in ("no", "nr", "num", "number", "#", "index", "code"):
        words.pop()
    return bool(words) and (
        words[-1] in _IDENTIFIER_WORDS or words[-1].removesuffix("id") in _IDENTIFIER_WORDS
    )


def means_series(name: str, *, surely: bool) -> bool:
    """Whether a name says which series a row is of, as `node` does and `event_id` does not.

    `sensor` and `temp_room` may, but not `surely`, since they could name a measurement.
    """
    words = _words(name)
    if not means_identifier(name) or means_row_number(name) or not _OCCURRENCE_WORDS.isdisjoint(words):
        return False
    measurable = words[-1] in _INSTRUMENT_WORDS or (words[-1] in _IDENTIFIER_WORDS and len(words) > 1)
    return not (surely and measurable) or words[-1] in ("id", "serial")


def means_text(name: str) -> bool:
    """Whether a name, such as `status` or `host`, promises words and not measurements."""
    words = _words(name)
    labelled = means_series(name, surely=True) or not _TEXT_WORDS.isdisjoint(words[-1:])
    return labelled or words in (["level"], ["log", "level"])


def means_value(name: str) -> bool:
    return _words(name) == ["value"]


def is_generated(name: str) -> bool:
    return re.fullmatch(r"column_\d+", name) is not None


def find_column(given: str, columns: Sequence[str], kind: str = "a column") -> str:
    """The column that an option names: exactly, or else but for case and surrounding spaces."""
    if given in columns:
        return given
    near = [name for name in columns if name.strip().casefold() == given.strip().casefold()]
    if len(near) != 1:
        raise InputError(f"{quoted([given])} is not {kind}; there are {quoted(columns, 20)}")
    return near[0]


def export_hints(columns: Sequence[str]) -> Hints:
    """The series that a monitoring tool's header stands for."""
    folded = [name.strip().casefold() for name in columns]
    if sorted(folded) == ["series", "time", "value"]:  # Grafana, series as rows
        return Hints(keys=(columns[folded.index("series")],))
    if {"query", "group", "time", "value"} <= set(folded):  # Datadog
        time, query, group = (columns[folded.index(name)] for name in ("time", "query", "group"))
        return Hints(time=time, keys=(query, group))
    if folded[:3] == ["name", "tags", "time"]:  # InfluxDB 1
        return Hints(time=columns[2], keys=tuple(columns[:2]))
    if {"result", "table", "_time"} <= set(columns):  # InfluxDB 2
        bookkeeping = tuple(name for name in ("result", "table", "_start", "_stop") if name in columns)
        fixed = {*bookkeeping, "_time", "_value"}
        labels = [name for name in columns if name not in fixed and not is_generated(name)]
        keys = tuple(name for name in labels if "_value" in columns or name.startswith("_"))
        return Hints(time="_time", keys=keys, labelled=True, bookkeeping=bookkeeping)
    return Hints()
