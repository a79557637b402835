"""However a stream is cut into exports, each row is scored and written once."""

import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neocort.jobs import rounds
from neocort.jobs.state import history
from tests.jobs.commands import Cron, neocort


@st.composite
def streams(draw):
    """Rows of up to three hosts, whose times may repeat. Each value is different, and so names its row."""
    hosts = draw(st.sampled_from(["a", "ab", "abc"]))
    steps = draw(st.sampled_from([[1], [1, 1, 7], [0, 1], [0, 0, 0, 1]]))
    rows = draw(st.lists(st.tuples(st.sampled_from(steps), st.sampled_from(hosts)), min_size=6, max_size=50))
    seconds = np.cumsum([step for step, _ in rows]) * np.timedelta64(60, "s")
    values = np.random.default_rng(len(rows)).permutation(900)[: len(rows)] + 100.25
    times = (np.datetime64("2024-03-01T00:00:00") + seconds).astype(str)
    return pl.DataFrame({"time": times, "host": [host for _, host in rows], "value": values})


@st.composite
def exports(draw, count):
    """The rows of each export: stretches that overlap, repeat and come in any order.

    A late row is missing from all that were made before it arrived.
    """
    ends = sorted({0, count, *draw(st.lists(st.integers(0, count), max_size=5))})
    stretches = [range(max(a - draw(st.integers(0, 8)), 0), b) for a, b in pairwise(ends)]
    stretches += draw(st.lists(st.sampled_from(stretches), max_size=2))
    stretches = draw(st.permutations(stretches)) if draw(st.booleans()) else stretches
    arrivals = draw(st.dictionaries(st.integers(0, count - 1), st.integers(1, len(stretches)), max_size=4))
    made = [
        [row for row in stretch if arrivals.get(row, 0) <= turn] for turn, stretch in enumerate(stretches)
    ]
    rest = sorted(set(range(count)).difference(*made))
    return [*made, rest if draw(st.booleans()) else list(range(count))]


@settings(max_examples=80)
@given(streams(), st.sampled_from(["file", "small rounds", "standard input"]), st.data())
def test_each_row_is_scored_exactly_once(stream, way, data):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        cron = Cron(Path(folder))
        if way == "small rounds":
            patch.setattr(rounds, "PIECE_CELLS", 7)
            patch.setattr(rounds, "ROWS_PER_KEY", 3)
            patch.setattr(history, "_GROWING_CELLS", 4)
        for rows in data.draw(exports(stream.height)):
            text = stream[rows].write_csv()
            if way == "standard input":
                ran = neocort(
                    "detect", "-", "--key", "host", "--state", cron.state, "-o", cron.output, stdin=text
                )
                assert ran.status == 0, ran.err
            else:
                cron.run(text, options=["--key", "host"])
        written = cron.table
    assert written.select(stream.columns).sort("value").equals(stream.sort("value"))
    assert written["anomaly_score"].null_count() == 0


@settings(max_examples=30)
@given(streams(), st.data())
def test_a_file_that_is_read_while_it_is_written_gives_what_the_whole_gives(stream, data):
    text = stream.write_csv()
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text) - 1), max_size=4)))
    with tempfile.TemporaryDirectory() as folder:
        cron = Cron(Path(folder))
        cron.run(*(text[:cut] for cut in cuts), text, options=["--key", "host"])
        assert cron.table.equals(cron.at_once(stream, "--key", "host"))


@given(st.lists(st.sampled_from([0, 1, 2, 3, 4, 5, None]), min_size=1, max_size=12), st.data())
def test_a_growing_file_with_messy_times_gives_what_the_whole_gives(minutes, data):
    """Its times repeat, step back and are missing."""
    times = [None if minute is None else f"2024-03-01T00:{minute:02}:00" for minute in [0, 1, 2, *minutes]]
    stream = pl.DataFrame({"time": times, "value": np.arange(len(times)) ** 2 + 0.5})
    with tempfile.TemporaryDirectory() as folder:
        cron = Cron(Path(folder))
        cron.run(stream[: data.draw(st.integers(3, len(times)))], stream, stream)
        assert cron.table.equals(cron.at_once(stream))


@given(streams(), st.data())
def test_parts_with_blank_rows_and_no_last_line_end_give_each_key_what_the_whole_gives(stream, data):
    blank = data.draw(st.sets(st.integers(0, stream.height - 1)))
    closing = stream.unique("host", maintain_order=True).with_columns(time=pl.lit("2024-03-02T00:00:00"))
    stream = stream.unique(["time", "host"], maintain_order=True)
    stream = stream.with_columns(value=pl.when(~pl.int_range(pl.len()).is_in(blank)).then("value"))
    cuts = [0, *sorted(data.draw(st.sets(st.integers(1, stream.height), max_size=4))), stream.height]
    with tempfile.TemporaryDirectory() as folder:
        cron = Cron(Path(folder))
        parts = [stream[a:b].write_csv().rstrip("\n") for a, b in pairwise(cuts)]
        cron.run(*parts, closing, options=["--key", "host"])
        whole = cron.at_once(pl.concat([stream, closing]), "--key", "host")
        assert cron.table.sort("host", maintain_order=True).equals(whole.sort("host", maintain_order=True))
