"""Formats whose rows name their own fields: JSON Lines, JSON documents and Prometheus responses."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from neocort.core.errors import InputError
from neocort.files import limits
from neocort.files.names import export_hints
from neocort.files.source import Chunk, Hints, Source, Warn, unique_names
from neocort.files.text import Block, TextFile

Schema = Mapping[str, type[pl.DataType]]

_JSON_START = re.compile(r'\s*(?:(?://|#|```).*\n)?(\{\s*["}]|\[\s*(\{|\]|\[|-?[\d.]+\s*,))')
_PROMETHEUS = re.compile(r'"resultType"\s*:|"errorType"\s*:')
_LIST_OF_RECORDS = re.compile(r'"\s*:\s*\[\s*\{')
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class Record(NamedTuple):
    fields: dict[str, Any]
    line: int
    progress: float


def is_json(start: str) -> bool:
    return _JSON_START.match(start) is not None


def json_source(file: TextFile, start: str) -> Source:
    """The table in a file of JSON, which begins with `start`."""
    first_line = start.lstrip().partition("\n")[0].rstrip()
    if first_line.startswith("{") and first_line.endswith("}") and not _is_document(start):
        return record_source(lambda: (record for block in file.blocks() for record in json_records(block)))
    document = _load_document(file)
    if isinstance(document, dict) and _PROMETHEUS.search(start):
        return _prometheus_source(document)
    rows = _rows_of(document)
    numbered = list(enumerate(rows, start=1))
    return record_source(
        lambda: (Record(row, number, number / len(rows)) for number, row in numbered), "record"
    )


def json_records(block: Block, warn: Warn | None = None) -> Iterator[Record]:
    """A record for each line. With `warn`, a broken line is reported and gives an empty record."""
    for line, text in enumerate(block.lines(), start=block.line):
        if not text.strip():
            continue
        try:
            fields = _flat(_loads(text))
        except (ValueError, RecursionError) as error:
            problem = f"line {line} is not a JSON object ({getattr(error, 'msg', error)})"
            if warn is None:
                raise InputError(f"{problem}; correct or remove it") from None
            warn(f"{problem}; treated as missing")
            fields = {}
        yield Record(fields, line, block.progress)


def record_source(records: Callable[[], Iterator[Record]], row_word: str = "line") -> Source:
    """A table with a column for every field that any record has."""
    schema = schema_of(records())
    exported = export_hints(list(schema))
    hints = Hints(exported.time, exported.keys, exported.bookkeeping, row_word=row_word)
    return Source(lambda: record_chunks(records(), schema), hints)


def schema_of(records: Iterable[Record]) -> Schema:
    """Each field with the one type that holds all of its values unchanged."""
    seen: dict[str, set[type]] = {}
    for record in records:
        for name, value in record.fields.items():
            if name not in seen:
                seen[name] = set()
                limits.check_columns(len(seen))
            if value is not None:
                seen[name].add(str if type(value) is int and abs(value) >= 2**63 else type(value))
    return {name: _column_type(types) for name, types in seen.items()}


def record_chunks(records: Iterable[Record], schema: Schema) -> Iterator[Chunk]:
    most = limits.batch_rows(4 * len(schema))
    held: list[Record] = []
    for record in records:
        if held and (len(held) == most or (record.progress != held[0].progress and len(held) >= most // 64)):
            yield _chunk(held, schema)
            held = []
        held.append(record)
    if held and schema:
        yield _chunk(held, schema)


def _chunk(records: list[Record], schema: Schema) -> Chunk:
    columns = []
    for name, dtype in schema.items():
        cells = [record.fields.get(name) for record in records]
        columns.append(pl.Series(name, list(map(_text, cells)) if dtype is pl.String else cells, dtype=dtype))
    lines = np.array([record.line for record in records], dtype=np.int64)
    return Chunk(pl.DataFrame(columns), lines, records[-1].progress)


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


def _flat(record: object) -> dict[str, Any]:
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


def _is_document(start: str) -> bool:
    """Whether text that begins with a one-line object holds a whole table in it, not just a row."""
    alone = "\n" not in start.strip()
    return alone and bool(_PROMETHEUS.search(start) or _LIST_OF_RECORDS.search(start))


def _load_document(file: TextFile) -> Any:
    pieces, length = [], 0
    for text, _ in file.pieces():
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
        raise InputError(f"line {error.lineno} is not valid JSON ({error.msg}); correct it") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not usable JSON ({error})") from None


def _rows_of(document: Any) -> list[dict[str, Any]]:
    """The rows of a list, or of the one list of objects that an object holds."""
    if isinstance(document, dict):
        lists = [rows for rows in document.values() if isinstance(rows, list) and dict in map(type, rows[:1])]
        document = lists[0] if len(lists) == 1 else None
    if not isinstance(document, list):
        raise InputError("is JSON, but not JSON Lines, a list of records or a Prometheus response")
    try:
        return [_flat(_named(row)) for row in document]
    except RecursionError:
        raise InputError("is JSON that is nested too deeply") from None


def _named(row: Any) -> dict[str, Any]:
    if isinstance(row, list):
        return {f"column_{number}": cell for number, cell in enumerate(row, start=1)}
    return row if isinstance(row, dict) else {"value": row}


def _prometheus_source(response: dict[str, Any]) -> Source:
    if response.get("status") == "error":
        raise InputError(f"holds no data but an error from Prometheus: {response.get('error')!r}")
    try:
        results = response.get("data", response)["result"]
        labels = list(dict.fromkeys(label for series in results for label in series["metric"]))
        time, value, *keys = unique_names(["time", "value", *labels])
        series = [
            (
                {key: _text(result["metric"].get(label)) for key, label in zip(keys, labels, strict=True)},
                [
                    (at, sample)
                    for at, sample in (result["values"] if "values" in result else [result["value"]])
                ],
            )
            for result in results
        ]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError("is not a Prometheus range query: each result needs 'metric' and 'values'") from None
    total = sum(len(samples) for _, samples in series)

    def records() -> Iterator[Record]:
        rows = ({time: at, **named, value: sample} for named, samples in series for at, sample in samples)
        return (Record(row, number, number / total) for number, row in enumerate(rows, start=1))

    return Source(record_source(records).chunks, Hints(time, tuple(keys), row_word="sample"))
