"""Giving the rows of an earlier output the columns that later rows have."""

import csv
import gzip
import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

import polars as pl

from neocort.core.atomic import replacing
from neocort.core.errors import InputError
from neocort.files.formats import parquet
from neocort.files.writing.rendering import Delimited, Rendering
from neocort.files.writing.sinks import first_line
from neocort.files.writing.writer import format_of, open_writer


def widened(path: Path, end: int, columns: Sequence[str], added: Mapping[str, str]) -> pl.DataFrame | None:
    """An output's rows up to a checkpoint's mark, with those `added` columns that it lacks, by their cells.

    None if it lacks none, or if that would not make it begin with `columns`.
    """
    try:
        rows = _read(path, end)
    except (pl.exceptions.PolarsError, gzip.BadGzipFile, EOFError, zlib.error):
        return None
    width = rows.width
    for place, name in enumerate(columns):
        if not {name, f"'{name}", f"input_{name}"} & set(rows.columns[place : place + 1]):
            if name not in added or name in rows.columns or place > rows.width:
                return None
            rows.insert_column(place, pl.Series(name, [added[name] or None] * rows.height, pl.String))
    return rows if rows.width > width else None


def lacking_results(path: Path, echoed: int, results: Sequence[str]) -> Sequence[str]:
    """The last of `results`, if an output has so many columns of its input and then only the first ones."""
    try:
        present = _column_names(path)[echoed:]
    except (
        pl.exceptions.PolarsError,
        gzip.BadGzipFile,
        EOFError,
        zlib.error,
        ValueError,
        TypeError,
        csv.Error,
    ):
        return ()
    return results[len(present) :] if present and present == list(results[: len(present)]) else ()


def extend_rows(path: Path, names: Sequence[str]) -> None:
    """Replace an output with one that also has these columns of numbers, empty. No other cell changes."""
    rendering, packed = format_of(path)
    empty = [pl.lit(None, pl.Float64).alias(name) for name in names]
    if rendering is None:
        table = parquet.scan(path)
        with open_writer(path) as writer:
            for frame in parquet.frames(table, parquet.count_rows(table)):
                writer.write_frame(frame.with_columns(empty))
        return
    try:
        with (
            replacing(path) as draft,
            gzip.open(path) if packed else path.open("rb") as old,
            gzip.GzipFile("", "wb", 1, draft, mtime=0) if packed else nullcontext(draft) as new,
        ):
            new.writelines(_extended(old, rendering, pl.select(empty)))
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path}: is damaged; remove it or name another with -o") from None


def _extended(lines: Iterable[bytes], rendering: Rendering, empty: pl.DataFrame) -> Iterator[bytes]:
    cells = rendering.rows(empty)
    if not isinstance(rendering, Delimited):
        yield from (line.rstrip()[:-1] + b"," + cells[1:] for line in lines if line.strip())
        return
    ending, in_quotes = rendering.header(empty.columns), False
    for line in lines:
        in_quotes ^= line.count(b'"') % 2 == 1
        yield line if in_quotes else line.rstrip(b"\r\n") + rendering.separator.encode() + ending
        ending = ending if in_quotes else cells


def _column_names(path: Path) -> list[str]:
    rendering, packed = format_of(path)
    if rendering is None:
        return parquet.scan(path).collect_schema().names()
    if not isinstance(rendering, Delimited):
        return list(json.loads(first_line(path, packed)))
    with (gzip.open if packed else open)(path, "rt", encoding="utf-8", newline="") as file:
        return next(csv.reader(file, delimiter=rendering.separator), [])


def _read(path: Path, end: int) -> pl.DataFrame:
    rendering, packed = format_of(path)
    data = path.read_bytes()
    if rendering is None:
        return pl.read_parquet(data).head(end)
    data = gzip.decompress(data[:end]) if packed else data[:end]
    if isinstance(rendering, Delimited):
        return pl.read_csv(data, separator=rendering.separator, infer_schema=False)
    return pl.read_ndjson(data, infer_schema_length=None)
