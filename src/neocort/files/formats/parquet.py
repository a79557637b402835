"""Parquet files, read a few row groups at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from neocort.core.errors import InputError
from neocort.files import limits
from neocort.tables.messages import quoted
from neocort.tables.source import Chunk, Hints, Source, batch_rows, unique_names, workable

_CHUNKS_PER_READ = 8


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
        table = scan(path)
        limits.check_columns(len(table.collect_schema()))
        rows = count_rows(table)
        limits.check_parquet_cells(rows * len(table.collect_schema()), path.stat().st_size)

    def chunks() -> Iterator[Chunk]:
        done = 0
        with refusing_damage():
            for cells in frames(table, rows):
                lines = np.arange(done + 1, done + 1 + cells.height)
                done += cells.height
                yield _checked(Chunk(_labels_as_text(cells), lines, done / rows))

    return Source(chunks, Hints(row_word="row"))


def _labels_as_text(cells: pl.DataFrame) -> pl.DataFrame:
    cells.columns = unique_names(cells.columns)
    labels = [name for name, dtype in cells.schema.items() if dtype in (pl.Categorical, pl.Enum, pl.Null)]
    return cells.with_columns(cells[name].cast(pl.String) for name in labels)


def _checked(chunk: Chunk) -> Chunk:
    texts = [cells for cells in chunk.cells if cells.dtype in (pl.String, pl.Binary)]
    for cells in (cells for cells in texts if cells.estimated_size() > limits.PARQUET_TEXT_BYTES):
        long = (workable(cells).cast(pl.Binary).bin.size() > limits.PARQUET_TEXT_BYTES).arg_true()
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
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"is not a readable Parquet file ({reason}); write or copy it again") from None
