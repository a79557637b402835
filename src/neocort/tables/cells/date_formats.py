"""Written dates: finding the format that Polars then parses, and the order of day and month.

The format comes from a date's shape, since Polars and pandas infer few of the spellings that exports hold,
and dateutil, which reads most, gives no format and so takes a call for every cell.
"""

import re
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.core.errors import InputError
from neocort.core.times import NO_TIME, find_zone, offset_at
from neocort.tables.options import DateOrder

Times = NDArray[np.datetime64]

_MONTH_SPELLINGS = {
    "Jan": "january januar jän jänner janv janvier ene enero gen gennaio janeiro januari",
    "Feb": "february februar fév févr février febrero febbraio fev fevereiro februari",
    "Mar": "march mär märz mrz mars marzo março mrt maart",
    "Apr": "april avr avril abr abril aprile",
    "May": "mai mayo mag maggio maio mei",
    "Jun": "june juni juin junio giu giugno junho",
    "Jul": "july juli juil juillet julio lug luglio julho",
    "Aug": "august août ago agosto augustus",
    "Sep": "sept september septembre septiembre set settembre setembro",
    "Oct": "october okt oktober octobre octubre ott ottobre out outubro",
    "Nov": "november novembre noviembre novembro",
    "Dec": "december dez dezember déc décembre dic diciembre dicembre dezembro",
}
_MONTHS = {
    word: month for month, words in _MONTH_SPELLINGS.items() for word in [month.lower(), *words.split()]
}
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_FILLERS = [*_WEEKDAYS, *(day[:3] for day in _WEEKDAYS), "st", "nd", "rd", "th", "at", "de", "of", "uhr"]
_ZONE_HOURS = {
    **{"utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2},
    **{"eest": 3, "msk": 3, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12},
    **{"nzdt": 13, "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
_WORDS = (
    _MONTHS
    | dict.fromkeys(_FILLERS, "")
    | {zone: f"{hours:+03}00" for zone, hours in _ZONE_HOURS.items()}
    | {"ist": "+0530", "am": "AM", "pm": "PM"}
)
_DAY = r"(?:\d[-/.]\d\d?[-/.]\d|[^\W\d]{3}\.? (?:\d\d?,? )?\d{4})"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\s*(\([^()]*\)|\[[\w/+-]+\])$", ""),
        # A period stands for its start.
        (r"^(?:[Ff]rom |[Vv]o[nm] )?(.{6,}?) (?:to|until|bis|au|tot) .*\d.*", r"\1"),
        (rf"^(.*{_DAY}.*?) ?(?: - |[\u2013\u2014~]) ?.*{_DAY}.*", r"\1"),
        (rf"^(.*{_DAY}.*\d:\d\d.*?) ?(?: - |[\u2013\u2014~]) ?\d\d?:\d\d.*", r"\1"),
        (r"^(\d{4}-\d\d-\d\d[^/]*)/(?:\d{4}-\d\d-|P).*", r"\1"),
        (r"(?:GMT|UTC)([-+])(\d)(?!\d)", r"\g<1>0\2"),
        (r"(?:GMT|UTC)(?=[-+]\d)", ""),
        (r"([-+]\d\d:?\d\d) [A-Z]{3,5}$", r"\1"),
        (r"(:\d\d:\d\d),(?=\d)", r"\1."),
        (r"(?<=\d)([ _T]\d\d)[-.](\d\d)[-.](\d\d)$", r"\1:\2:\3"),
        (r"^(\d{4}-\d\d-\d\d[ T]\d\d)$", r"\1:00"),
        (r"([aApP])\. ?[mM]\.", r"\1m"),
    ]
]
_WORD = re.compile(r"([^\W\d_]{2,})\.?")
_CLOCK = re.compile(
    r"(?:(?<!0)00?:00(?P<seconds>:00(?P<fraction>\.0+)?)?|(?<=T)0000(?P<compact>00)?)"
    r"(?P<half> ?[AP]M)?(?P<zone> ?(?:Z|[-+]00(?::?00)?)(?!0))?"
)
_COMPACT = {"0" * 8: "%Y%m%d", "0" * 12: "%Y%m%d%H%M", "0" * 14: "%Y%m%d%H%M%S"}
_DATE_PARTS = re.compile(rf"0+|{'|'.join(_MONTH_SPELLINGS)}")
_PUNCTUATION = re.compile(r"[-/.,:_@ T年月日]*")
_ZEROS = str.maketrans("123456789", "0" * 9)
_LONGEST = 80
_UP_TO_ZONE = r"^.*?(?:\d:\d\d(?::\d\d)?|T\d{4,6})(?:[.,]\d+)?"
_FEW_CELLS = 8  # are read one by one sooner than Polars can group them
_EARLIEST, _LATEST = np.datetime64("1000-01-01", "us"), np.datetime64("9999-12-31T23:59:59", "us")

NOT_A_TIME = np.datetime64("NaT", "us")
CLOCK_ONLY = re.compile(r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?(Z|[-+]\d\d:?\d\d)?")


def normalize(cell: str) -> str:
    """A date without weekday or ordinal, with an English month and a numeric zone.

    >>> normalize("Fri, 1st März 2024 09:30 CET")
    '1 Mar 2024 09:30 +0100'
    """
    text = " ".join(cell[: _LONGEST + 1].split())
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = _WORD.sub(lambda word: _WORDS.get(word[1].lower(), word[0]), text)
    return " ".join(text.split()).strip(", ") if len(cell) <= _LONGEST else ""


def format_of(text: str, order: DateOrder) -> str | None:
    """The format that a normalized date has, or None if it is no date.

    >>> format_of("3/1/24 1:00 PM", "mdy")
    '%m/%d/%y %I:%M %p'
    """
    return _format_of_shape(text.translate(_ZEROS), order)


def is_date(cell: str) -> bool:
    """Whether a cell is shaped like a date and not like a number."""
    return not cell.strip().isdigit() and format_of(normalize(cell), "dmy") is not None


def parse(texts: pl.Series, format_: str) -> Times:
    """The instants that fit a format, and NaT for the rest."""
    parsed = texts.str.to_datetime(format_, time_unit="us", strict=False, cache=False)
    return within_calendar(parsed.to_numpy())


def written_offsets(texts: pl.Series) -> NDArray[np.int64]:
    """The offset from UTC that each date names, in microseconds, or NO_TIME.

    >>> written_offsets(pl.Series(["2024-03-01T09:30-05:00", "1 Mar 2024 09:30 CET"])) // 3_600_000_000
    array([-5,  1])
    """
    if len(texts) <= _FEW_CELLS:
        return np.array([_written_offset(text or "") for text in texts], np.int64)
    if texts.str.ends_with("Z").all():
        return np.zeros(len(texts), np.int64)
    endings = texts.fill_null("").str.replace(_UP_TO_ZONE, "")
    firsts = endings.arg_unique()
    offsets = [_written_offset(text or "") for text in texts.gather(firsts)]
    return endings.replace_strict(endings.gather(firsts), offsets, return_dtype=pl.Int64).to_numpy(
        writable=True
    )


def _written_offset(cell: str) -> int:
    if cell.endswith("Z"):
        return 0
    text = normalize(cell)
    clock = _CLOCK.search(text.translate(_ZEROS))
    if clock is None or not clock["zone"]:
        return NO_TIME
    zone = text[slice(*clock.span("zone"))].strip()
    try:
        return 0 if zone == "Z" else offset_at(find_zone(zone), 0)
    except InputError:
        return NO_TIME


def within_calendar(times: Times) -> Times:
    return np.where((times >= _EARLIEST) & (times <= _LATEST), times, NOT_A_TIME)


@lru_cache(maxsize=1024)
def _format_of_shape(shape: str, order: DateOrder) -> str | None:
    if shape in _COMPACT:
        return _COMPACT[shape]
    clock = _CLOCK.search(shape)
    dated = shape if clock is None else f"{shape[: clock.start()]}_{shape[clock.end() :]}"
    parts = _DATE_PARTS.findall(dated)
    fields = _date_fields(parts, order)
    if not fields or not _PUNCTUATION.fullmatch(_DATE_PARTS.sub("", dated)) or not dated[0].isalnum():
        return None
    if len(parts) == 2 and (clock or re.fullmatch(r"0+[., ]0+", shape)):
        return None
    remaining = iter(fields)
    if clock is None:
        return _DATE_PARTS.sub(lambda _: next(remaining), shape)
    before, after = (
        _DATE_PARTS.sub(lambda _: next(remaining), side)
        for side in (shape[: clock.start()], shape[clock.end() :])
    )
    return before + _clock_format(clock) + after


def _date_fields(parts: list[str], order: DateOrder) -> list[str] | None:
    kinds = "".join(
        "b" if part.isalpha() else {1: "n", 2: "n", 4: "Y", 8: "C"}.get(len(part), "?") for part in parts
    )
    first_two = ["%m", "%d"] if order == "mdy" else ["%d", "%m"]
    short = ["%y", "%m", "%d"] if order == "ymd" else [*first_two, "%y"]
    if kinds == "nnn":
        return short if len(parts[short.index("%y")]) == 2 else None
    return {
        "Ynn": ["%Y", "%m", "%d"],
        "nnY": [*first_two, "%Y"],
        "nbY": ["%d", "%b", "%Y"],
        "nbn": ["%d", "%b", "%y"],
        "bnY": ["%b", "%d", "%Y"],
        "bnn": ["%b", "%d", "%y"],
        "Ybn": ["%Y", "%b", "%d"],
        "Yn": ["%Y", "%m"],
        "nY": ["%m", "%Y"],
        "bY": ["%b", "%Y"],
        "C": ["%Y%m%d"],
    }.get(kinds)


def _clock_format(clock: re.Match[str]) -> str:
    hour = "%I" if clock["half"] else "%H"
    if ":" not in clock[0][:3]:
        digits = f"{hour}%M" + "%S" * bool(clock["compact"])
    else:
        digits = f"{hour}:%M" + ":%S" * bool(clock["seconds"]) + "%.f" * bool(clock["fraction"])
    half = re.sub("[AP]M", "%p", clock["half"] or "")
    return digits + half + re.sub("[-+].*", "%#z", clock["zone"] or "")


def count_reversals(times: Times) -> int:
    """How many steps go against the way that the times mostly run."""
    steps = np.diff(times[~np.isnat(times)].view(np.int64))
    return int(min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)))


def by_spacing(readings: dict[DateOrder, Times]) -> list[DateOrder]:
    """The orders under which the dates are not far more unevenly spaced than under another."""
    irregularity = {order: _irregularity(times) for order, times in readings.items()}
    return [order for order in readings if irregularity[order] <= 3 * min(irregularity.values())]


def _irregularity(times: Times) -> float:
    steps = np.diff(np.unique(times[~np.isnat(times)])) / np.timedelta64(1, "D")
    return float(steps.max() / np.median(steps)) if len(steps) else 1.0
