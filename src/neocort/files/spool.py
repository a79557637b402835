"""Frames kept on disk until they can be used, so that their number costs no memory."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl


class Spool:
    """Frames in a file without a name, which vanishes however the process ends. Close it after use."""

    def __init__(self, folder: Path | None = None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        self._ends = [0]

    def __len__(self) -> int:
        return len(self._ends) - 1

    def add(self, frame: pl.DataFrame) -> None:
        self._file.seek(self._ends[-1])
        data = frame.write_ipc(None, compression="lz4").getbuffer()
        while data:
            data = data[self._file.write(data) :]
        self._ends.append(self._file.tell())

    def forwards(self) -> Iterator[pl.DataFrame]:
        return map(self._frame, range(len(self)))

    def backwards(self) -> Iterator[pl.DataFrame]:
        """Every row, the last first."""
        return (self._frame(index).reverse() for index in reversed(range(len(self))))

    def close(self) -> None:
        self._file.close()

    def _frame(self, index: int) -> pl.DataFrame:
        self._file.seek(self._ends[index])
        return pl.read_ipc(self._file.read(self._ends[index + 1] - self._ends[index]))
