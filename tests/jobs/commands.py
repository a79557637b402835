"""Making input for `neocort detect`, and running it here or in a process of its own."""

import io
import sys
from typing import NamedTuple
from unittest import mock

import numpy as np
import polars as pl

from neocort import Detector
from neocort.cli.main import main

SPIKE = 1400


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def table(self):
        return pl.read_csv(self.out.encode(), infer_schema_length=None)


def neocort(*arguments, stdin=""):
    """Run the command in this process."""
    streams = {name: io.TextIOWrapper(io.BytesIO(), "utf-8") for name in ("stdout", "stderr")}
    given = io.TextIOWrapper(io.BytesIO(stdin.encode())) if isinstance(stdin, str) else stdin
    with mock.patch.multiple(sys, argv=["neocort", *map(str, arguments)], stdin=given, **streams):
        try:
            main()
        except SystemExit as ending:
            status = ending.code or 0
    for stream in streams.values():
        stream.flush()
    return Ran(status, *(stream.buffer.getvalue().decode() for stream in streams.values()))


def detect(*arguments, **more):
    ran = neocort("detect", *arguments, **more)
    assert ran.status == 0, ran.err
    return ran


def refusal(*arguments, **more):
    """The line with which `neocort detect` refuses."""
    ran = neocort("detect", *arguments, **more)
    assert ran.status == 2, ran.err
    last = ran.err.splitlines()[-1]
    assert last.startswith("neocort: ")
    return last


def series(rows=1600, keys=(), seed=0):
    """A noisy rhythm with one blatant spike for each key, interleaved by time."""
    steps = np.arange(rows)
    times = (np.datetime64("2024-03-01T00:00:00") + steps * np.timedelta64(5, "m")).astype(str)
    values = np.sin(steps / 8)[:, None] + np.random.default_rng(seed).normal(0, 0.05, (rows, len(keys) or 1))
    values[steps == SPIKE] = 50
    hosts = {"host": np.tile(keys, rows)} if keys else {}
    return pl.DataFrame({"time": times.repeat(len(keys) or 1), **hosts, "value": values.round(3).ravel()})


def saved(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.write_csv(path)
    return path


def scores_alone(frame):
    return Detector().run(frame["value"].to_numpy(), frame["time"].to_numpy().astype("datetime64[us]")).score


class Cron:
    """Runs a command on one export after another, with one state and one output."""

    def __init__(self, folder, output="out.csv", command="detect"):
        self.source, self.state, self.output = folder / "export.csv", folder / "state", folder / output
        self.command = command

    def attempt(self, export, *options):
        self.source.write_text(export if isinstance(export, str) else export.write_csv(), "utf-8")
        return neocort(self.command, self.source, "--state", self.state, "-o", self.output, *options)

    def run(self, *exports, options=()):
        """What the last run said."""
        for export in exports:
            ran = self.attempt(export, *options)
            assert ran.status == 0, ran.err
        return ran.err

    def refusal(self, export, *options):
        before = self.output.read_bytes()
        ran = self.attempt(export, *options)
        assert (ran.status, self.output.read_bytes()) == (2, before), ran.err
        return ran.err.splitlines()[-1]

    @property
    def table(self):
        return pl.read_csv(self.output, infer_schema_length=None)

    def at_once(self, export, *options):
        """The table that one run without state gives."""
        return neocort(self.command, saved(export, self.source.with_name("whole.csv")), *options).table
