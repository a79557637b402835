"""Parquet files, read a few row groups at a time."""

import base64
import binascii
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from neocort.core.errors import InputError
from neocort.files import limits
from neocort.tables.cells import stored
from neocort.tables.messages import quoted
from neocort.tables.source import Chunk, Hints, Source, batch_rows, escape_name, unique_names

_CHUNKS_PER_READ = 8
_OFFSET = r"[-+]\d\d:?\d\d"
_ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
_ENVIRONMENT = threading.Lock()


def scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)


def frames(table: pl.LazyFrame, rows: int) -> Iterator[pl.DataFrame]:
    """The first `rows` rows. Asking for one slice at a time keeps Polars from reading far ahead."""
    size = batch_rows(len(table.collect_schema()))
    for start in range(0, rows, size * _CHUNKS_PER_READ):
        yield from table.slice(start, min(size * _CHUNKS_PER_READ, rows - start)).collect().iter_slices(size)


def count_rows(table: pl.LazyFrame) -> int:
    return int(table.select(pl.len()).collect().item())


def parquet_source(path: Path) -> Source:
    with refusing_damage():
        arrow_schema = base64.b64decode(pl.read_parquet_metadata(path).get("ARROW:schema", ""))
        offsets = re.search(rf"\0{_OFFSET}\0".encode(), arrow_schema) is not None
        with _allowing_offsets(offsets):
            table = scan(path)
            schema, rows = table.collect_schema(), count_rows(table)
            limits.check_columns(len(schema))
            limits.check_parquet_cells(rows * len(schema), path.stat().st_size)
            uuids = [
                stored.holds_uuids(cells)
                for cells in table.head(100 * (pl.Binary in schema.dtypes())).collect()
            ]

    def chunks() -> Iterator[Chunk]:
        done, parts = 0, frames(table, rows)
        while done < rows:
            with refusing_damage(), _allowing_offsets(offsets):
                if (part := next(parts, None)) is None:
                    raise InputError("became shorter while it was being read; run again")
                part.columns = unique_names(part.columns)
                columns = zip(part, uuids, strict=True)
                cells = pl.DataFrame(
                    [stored.plain(_in_known_zone(each), uuids=flag) for each, flag in columns]
                )
            lines = np.arange(done + 1, done + 1 + cells.height)
            done += cells.height
            yield _checked(Chunk(cells, lines, done / rows))

    zones = zip(unique_names(schema.names()), map(_fixed_zone, schema.dtypes()), strict=True)
    return Source(chunks, Hints(row_word="row", zones=tuple((name, zone) for name, zone in zones if zone)))


@contextmanager
def _allowing_offsets(needed: bool) -> Iterator[None]:
    """Polars panics at a zone such as +05:30, and only the environment can tell it not to."""
    if not needed:
        yield
        return
    with _ENVIRONMENT:
        before = os.environ.get(_ANY_ZONE)
        os.environ[_ANY_ZONE] = "1"
        try:
            yield
        finally:
            del os.environ[_ANY_ZONE]
            os.environ.update({} if before is None else {_ANY_ZONE: before})


def _fixed_zone(dtype: pl.DataType) -> str | None:
    zone = dtype.time_zone if isinstance(dtype, pl.Datetime) else None
    return zone if re.fullmatch(_OFFSET, zone or "") else None


def _in_known_zone(cells: pl.Series) -> pl.Series:
    dtype = cells.dtype
    if isinstance(dtype, pl.Datetime) and _fixed_zone(dtype):
        return cells.to_physical().cast(pl.Datetime(dtype.time_unit, "UTC"))
    return cells


def _checked(chunk: Chunk) -> Chunk:
    texts = [cells for cells in chunk.cells if cells.dtype in (pl.String, pl.Binary)]
    for cells in (cells for cells in texts if cells.estimated_size() > limits.PARQUET_TEXT_BYTES):
        long = (escape_name(cells).cast(pl.Binary).bin.size() > limits.PARQUET_TEXT_BYTES).arg_true()
        if len(long):
            raise InputError(
                f"row {chunk.lines[long[0]]}, column {quoted([cells.name])}: has over "
                f"{limits.PARQUET_TEXT_BYTES:,} bytes, which is the limit; save the table without that column"
            )
    return chunk


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, binascii.Error) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"is not a readable Parquet file ({reason}); write or copy it again") from None
