"""Giving the rows of an earlier output a column that later rows have."""

import gzip
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from neocort.files.writing.rendering import Delimited
from neocort.files.writing.writer import format_of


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


def _read(path: Path, end: int) -> pl.DataFrame:
    rendering, packed = format_of(path)
    data = path.read_bytes()
    if rendering is None:
        return pl.read_parquet(data).head(end)
    data = gzip.decompress(data[:end]) if packed else data[:end]
    if isinstance(rendering, Delimited):
        return pl.read_csv(data, separator=rendering.separator, infer_schema=False)
    return pl.read_ndjson(data, infer_schema_length=None)
