"""Reading a made-up file whole, for tests that look at the outcome."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from neocort.files import Layout, ReadOptions, open_table, text
from neocort.streams import local_time
from neocort.tables import source


@dataclass
class Reading:
    layout: Layout
    frame: pl.DataFrame
    times: list | None
    rows: list
    keys: list
    warnings: list

    @property
    def values(self):
        """The first field, with None where it is missing."""
        return [row[0] for row in self.rows]


def read_whole(path, **options):
    warnings = []
    table = open_table(path, ReadOptions(**options), warnings.append)
    batches = list(table.batches())
    values = np.concatenate([batch.values for batch in batches])
    return Reading(
        table.layout,
        pl.concat([batch.frame for batch in batches]),
        np.concatenate([batch.times for batch in batches]).tolist() if table.layout.calendar else None,
        np.where(np.isnan(values), None, values).tolist(),
        [key for batch in batches for key in batch.keys.rows()],
        warnings,
    )


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read a path, or the text or bytes of a file."""
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, **options):
        if not isinstance(content, str | bytes):
            return read_whole(content, **options)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_whole(path, **options)

    return read


@pytest.fixture
def set_present(monkeypatch):
    """Set the machine's clock to a time in UTC, in a zone so many hours ahead of it."""

    def set_to(time, hours=0):
        monkeypatch.setattr(local_time, "time_ns", lambda: np.datetime64(time, "ns").astype(int).item())
        monkeypatch.setattr(local_time, "localtime", lambda: SimpleNamespace(tm_gmtoff=3600 * hours))

    return set_to


@pytest.fixture
def small_batches(monkeypatch):
    """Make a few hundred rows span several blocks and batches."""
    monkeypatch.setattr(source, "BATCH_ROWS", 64)
    monkeypatch.setattr(text, "_READ_BYTES", 2048)
