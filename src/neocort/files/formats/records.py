"""Formats whose rows name their own fields: JSON Lines, JSON documents and Prometheus responses."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from neocort.core.errors import InputError
from neocort.files import limits
from neocort.files.formats import prometheus
from neocort.files.text import Lines, TextFile, split_lines
from neocort.tables import source
from neocort.tables.column_names import export_hints, mentions_time, surely_time
from neocort.tables.messages import Warn
from neocort.tables.source import Chunk, Source, batch_rows, unique_names

Schema = Mapping[str, type[pl.DataType]]

_JSON_START = re.compile(r'\s*(?:(?://|#|```).*\n)?(\{\s*(["}]|$)|\[\s*(\{|\]|\[|-?[\d.]+\s*,))')
_LIST_OF_RECORDS = re.compile(r'"\s*:\s*\[\s*\{|^\s*\{\s*"\w+"\s*:\s*\[\s*\]\s*\}')
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


Record = dict[str, Any]


class Records(NamedTuple):
    """Consecutive records, none of them nested."""

    rows: list[Record]
    lines: Sequence[int]


def is_json(start: str) -> bool:
    return _JSON_START.match(start) is not None


def is_document(start: str, *, live: bool = False) -> bool:
    """Whether text that begins with `start` is one JSON value, and not a record on each line.

    More lines may follow in `live` input, so there a first line with a time of its own is a record.
    """
    if not is_json(start):
        return False
    first_line, ended, rest = start.lstrip().partition("\n")
    if not first_line.startswith("{") or (ended and not first_line.rstrip().endswith("}")):
        return True
    with suppress(ValueError, RecursionError):
        first = json.loads(first_line)
        if prometheus.is_response(first):
            return True
        if any(map(surely_time, first)) and (live or not _lists_rows(first)):
            return False
    return not rest.strip() and _LIST_OF_RECORDS.search(start) is not None


def _lists_rows(record: Record) -> bool:
    """Whether an object holds a list of records that have times of their own."""
    firsts = [cell[0] for cell in record.values() if isinstance(cell, list) and cell]
    return any(isinstance(first, dict) and any(map(mentions_time, first)) for first in firsts)


def json_lines_source(file: TextFile, fields: Iterable[str]) -> Source:
    schema = schema_of(json_records(file.lines()), fields)
    return Source(
        lambda: file.chunks(lambda lines: record_chunks(json_records(lines), schema)),
        export_hints(list(schema)),
    )


def document_source(pieces: Iterable[str], fields: Iterable[str]) -> Source:
    document = _load_document(pieces)
    rows = prometheus.Response(document) if prometheus.is_response(document) else _rows_of(document)
    schema = schema_of(_numbered(rows), fields)

    def chunks() -> Iterator[Chunk]:
        for chunk in record_chunks(_numbered(rows), schema):
            yield replace(chunk, progress=int(chunk.lines[-1]) / len(rows))

    return Source(
        chunks,
        replace(export_hints(list(schema)), row_word="record") if isinstance(rows, list) else rows.hints,
    )


def json_records(arriving: Iterable[Lines], warn: Warn | None = None) -> Iterator[Records]:
    """A record for each line. With `warn`, a broken line is reported and gives an empty record."""
    return (_parse_lines(line, split_lines(text), warn) for line, text in arriving)


def schema_of(records: Iterable[Records], fields: Iterable[str]) -> Schema:
    """The records' fields and the `fields`, each with the one type that holds all its values unchanged."""
    seen: dict[str, set[type]] = {}
    for rows, _ in records:
        names = dict.fromkeys(chain.from_iterable(rows))
        limits.check_columns(len(seen.keys() | names))
        for name in names:
            seen.setdefault(name, set()).update(_types([row[name] for row in rows if name in row]))
    for name in fields if seen else ():
        seen.setdefault(name, set())
    return {name: _column_type(types) for name, types in seen.items()}


def record_chunks(arriving: Iterable[Records], schema: Schema) -> Iterator[Chunk]:
    """The records as the columns of `schema`, in chunks of bounded size."""
    most = batch_rows(4 * len(schema))
    for records in arriving:
        for start in range(0, len(records.rows) if schema else 0, most):
            rows, lines = records.rows[start : start + most], records.lines[start : start + most]
            columns = [_column(name, [row.get(name) for row in rows], kind) for name, kind in schema.items()]
            yield Chunk(pl.DataFrame(columns), np.array(lines, dtype=np.int64))


def _numbered(rows: Iterable[Record]) -> Iterator[Records]:
    """The rows of a document, which has no lines to name them by."""
    remaining, first = iter(rows), 1
    while some := list(islice(remaining, source.BATCH_ROWS)):
        yield Records(some, range(first, first + len(some)))
        first += len(some)


def _parse_lines(first: int, texts: list[str], warn: Warn | None) -> Records:
    with suppress(ValueError, RecursionError):  # As one list, lines are parsed several times faster.
        rows = _loads(f"[{','.join(texts)}]")
        if len(rows) == len(texts):
            return Records(_all_flat(rows), range(first, first + len(texts)))
    filled = {line: text for line, text in enumerate(texts, start=first) if text.strip()}
    return Records([_record(text, line, warn) for line, text in filled.items()], list(filled))


def _record(text: str, line: int, warn: Warn | None) -> Record:
    try:
        return _flat(_loads(text))
    except (ValueError, RecursionError) as error:
        problem = f"line {line} is not a JSON object ({getattr(error, 'msg', error)})"
        if warn is None:
            raise InputError(f"{problem}; correct or remove it") from None
        warn(f"{problem}; treated as missing")
        return {}


def _column(name: str, cells: list[Any], dtype: type[pl.DataType]) -> pl.Series:
    mixed = dtype is pl.String and not set(map(type, cells)) <= {str, NoneType}
    return pl.Series(name, list(map(_text, cells)) if mixed else cells, dtype=dtype)


def _types(cells: list[Any]) -> set[type]:
    """The types that occur. Only text holds a whole number of more than 64 bits."""
    types = set(map(type, cells)) - {NoneType}
    huge = int in types and any(abs(cell) >= 2**63 for cell in cells if type(cell) is int)
    return {str} if huge else types


def _column_type(types: set[type]) -> type[pl.DataType]:
    if types == {bool}:
        return pl.Boolean
    if types == {int}:
        return pl.Int64
    return pl.Float64 if types and types <= {int, float} else pl.String


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _loads(text: str) -> Any:
    value = json.loads(text)
    if _SURROGATE.search(text):  # JSON can spell half a character, which no table can hold.
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def _all_flat(rows: list[Any]) -> list[Record]:
    """`_flat` of each row, without a call for each if none needs it."""
    named = set(map(type, rows)) == {dict} and "" not in chain.from_iterable(rows)
    flat = named and dict not in map(type, chain.from_iterable(map(dict.values, rows)))
    return rows if flat else list(map(_flat, rows))


def _flat(record: object) -> Record:
    """A record whose nested objects have become fields with dotted names."""
    if not isinstance(record, dict):
        raise ValueError("it does not name its fields")
    if dict not in map(type, record.values()) and "" not in record:
        return record
    pairs: list[tuple[str, Any]] = []
    for name, value in record.items():
        nested = isinstance(value, dict)
        pairs += (
            [(f"{name}.{inner}", cell) for inner, cell in _flat(value).items()] if nested else [(name, value)]
        )
    return dict(zip(unique_names(name for name, _ in pairs), (cell for _, cell in pairs), strict=True))


def _load_document(arrivals: Iterable[str]) -> Any:
    pieces, length = [], 0
    for text in arrivals:
        pieces.append(text)
        length += len(text)
        if length > limits.JSON_DOCUMENT_CHARACTERS:
            raise InputError(
                f"a JSON document may have {limits.JSON_DOCUMENT_CHARACTERS:,} characters at most; "
                "export a shorter range, or JSON Lines"
            )
    try:
        return _loads("".join(pieces))
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            raise InputError(
                f"line {error.lineno} goes on after the JSON has ended; pass one document at a time"
            ) from None
        raise InputError(f"line {error.lineno} is not valid JSON ({error.msg}); correct it") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not usable JSON ({error})") from None


def _rows_of(document: Any) -> list[Record]:
    """The rows of a list, or of the one list of objects that an object holds."""
    if isinstance(document, dict):
        lists = [rows for rows in document.values() if isinstance(rows, list) and dict in map(type, rows[:1])]
        document = lists[0] if len(lists) == 1 else [] if not lists and [] in document.values() else None
    if not isinstance(document, list):
        raise InputError("is JSON, but not JSON Lines, a list of records or a Prometheus response")
    try:
        return _all_flat(list(map(_named, document)))
    except RecursionError:
        raise InputError("is JSON that is nested too deeply") from None


def _named(row: Any) -> Record:
    if isinstance(row, list):
        return {f"column_{number}": cell for number, cell in enumerate(row, start=1)}
    return row if isinstance(row, dict) else {"value": row}
