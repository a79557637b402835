"""The figures of `neocort detect` as a whole process. Each function returns (label, measured, target) rows.

Memory is read from /proc, so these run on Linux. Scaling needs two idle cores.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.common import Figures, timed
from neocort import Detector, Fleet
from neocort.files import open_table
from neocort.plots import DetectionReport

# The kernel's own account of a child's peak memory would include this process's.
_MEASURED = """
import atexit, pathlib, sys
from neocort.cli.main import main
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text(), file=sys.stderr))
main()
"""
_DETECT = sys.executable, "-c", _MEASURED, "detect"
_LOCAL = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    messages: str


def whole_process(data: Path, repeats: int = 5) -> Figures:
    """NAB's taxi file, with compiled kernels in the cache and with none."""
    taxi = Path(data) / "nab/data/realKnownCause/nyc_taxi.csv"
    with _scratch() as folder:
        first = _detect(taxi, NUMBA_CACHE_DIR=str(folder))
        warm = np.median([_detect(taxi, NUMBA_CACHE_DIR=str(folder)).seconds for _ in range(repeats)])
    said = "says" if "compiling" in first.messages else "does not say"
    return [
        ("detect on nyc_taxi, whole process", f"{warm:.2f} s", "1.5 s"),
        ("the same on first use", f"{first.seconds:.1f} s, and {said} that it is compiling", "30 s"),
    ]


def long_file(rows: int = 10_000_000, fewer_rows: int = 1_000_000) -> Figures:
    """One stream from file to file beside `run` on arrays, and its memory beside that for fewer rows."""
    frame, figures = _series(rows), []
    arrays = _seconds_on_arrays(frame)
    with _scratch() as folder:
        for kind in ("csv", "parquet"):
            output = "-o", folder / f"out.{kind}"
            short = _detect(_saved(frame[:fewer_rows], folder / f"in.{kind}"), *output)
            long = _detect(_saved(frame, folder / f"in.{kind}"), *output)
            ratio = f"{long.seconds / arrays:.2f} times ({long.seconds:.1f} s, {arrays:.1f} s)"
            memory = f"{long.megabytes:.0f} MB, and {short.megabytes:.0f} MB at {fewer_rows:,} rows"
            figures += [
                (f"detect on {rows:,} rows of {kind}, beside run on arrays", ratio, "1.25 times"),
                ("its memory", memory, "the same"),
            ]
    return figures


def reading(rows: int = 500_000) -> Figures:
    """`open_table` and all of its batches, with no model."""
    frame, figures = _series(rows // 10, 10), []
    with _scratch() as folder:
        for kind in ("csv", "jsonl", "parquet"):
            path = _saved(frame, folder / f"in.{kind}")
            seconds = timed(lambda path: list(open_table(path).batches()), path)[0]
            figures.append(
                (
                    f"reading a row of time, key and value as {kind}",
                    f"{seconds / rows * 1e6:.2f} µs",
                    "stated",
                )
            )
    return figures


def many_keys(keys: int = 5000, rows: int = 2000, stream_rows: int = 1_000_000) -> Figures:
    """A fleet interleaved by time on one thread, beside the command on one stream."""
    with _scratch() as folder:
        options = "--workers", 1, "-o", folder / "out.csv"
        one = _detect(_saved(_series(stream_rows), folder / "one.csv"), *options).seconds / stream_rows
        cost = _detect(_saved(_series(rows, keys), folder / "fleet.csv"), "--key", "host", *options)
    each = cost.seconds / (keys * rows)
    ratio = f"{each / one:.2f} times ({each * 1e6:.1f} µs, {one * 1e6:.1f} µs)"
    return [
        (f"{keys:,} keys of {rows:,} rows, time per row beside one stream", ratio, "2 times"),
        ("their memory", f"{cost.megabytes:.0f} MB", "4,000 MB"),
    ]


def live_keys(keys: int = 200, rows: int = 2000) -> Figures:
    """How many keys of live input stay in memory per GB, from the memory that twice as many add."""
    peaks = []
    with _scratch() as folder:
        for count in (keys // 2, keys):
            source = _saved(_series(rows, count), folder / "in.csv")
            peaks.append(_detect("-", "--key", "host", "--memory", 2**20, stdin=source).megabytes)
    per_gigabyte = (keys - keys // 2) * 1000 / (peaks[1] - peaks[0])
    return [(f"live keys in memory per GB, after {rows:,} rows each", f"{per_gigabyte:,.0f}", "stated")]


def two_threads(keys: int = 2000, rows: int = 2000) -> Figures:
    with _scratch() as folder:
        options = _saved(_series(rows, keys), folder / "in.csv"), "--key", "host", "-o", folder / "out.csv"
        one, two = (_detect(*options, "--workers", workers).seconds for workers in (1, 2))
    return [(f"two threads beside one, {keys:,} keys", _speedup(one, two), "1.8 times")]


def two_threads_in_python(keys: int = 1000, rows: int = 2000) -> Figures:
    """`Fleet.run` on arrays, which leaves out starting, reading and writing."""
    frame = _series(rows, keys)
    times, values, hosts = (frame[name].to_numpy() for name in ("time", "value", "host"))
    Detector().run(values[:rows])
    one, two = (timed(partial(Fleet(workers=count).run, keys=hosts), values, times)[0] for count in (1, 2))
    return [(f"two threads beside one in `Fleet.run`, {keys:,} keys", _speedup(one, two), "1.8 times")]


def two_workers(keys: int = 2000, rows: int = 2000) -> Figures:
    """Dask workers of one thread, which share this machine with the scheduler and the command."""
    seconds = []
    with _scratch() as folder:
        source, warm_up = _saved(_series(rows, keys), folder / "in.csv"), folder / "warm.csv"
        _saved(_series(100, 64), warm_up)
        for workers in (1, 2):
            with _cluster(workers) as address:
                options = "--key", "host", "--scheduler", address, "-o", folder / "out.csv"
                _detect(warm_up, *options)
                seconds.append(_detect(source, *options).seconds)
    return [(f"two Dask workers beside one, {keys:,} keys", _speedup(*seconds), "1.6 times")]


def live_latency(lines: int = 10_000) -> Figures:
    """From writing a line to reading its answer, with the next line sent only then."""
    figures = []
    with _scratch() as folder:
        cases = {
            "one stream": (_series(lines), ()),
            "with state": (_series(lines), ("--state", folder / "one")),
            "10 keys with state": (_series(lines // 10, 10), ("--key", "host", "--state", folder / "many")),
        }
        for label, (frame, options) in cases.items():
            median, worst = np.percentile(_latencies(frame, options), [50, 99]) * 1000
            figures.append(
                (f"live, 99th percentile, {label}", f"{worst:.2f} ms (median {median:.2f})", "2 ms")
            )
    return figures


def reports() -> Figures:
    """`DetectionReport` on noise: the seconds of `add` and of `write`, and the size of the page."""
    figures = []
    for streams, rows, fields in ((1, 4000, 1), (1, 1_000_000, 1), (1, 1_000_000, 20), (5000, 2000, 1)):
        report = DetectionReport()
        adding = sum(_seconds_adding(report, stream, rows, fields) for stream in range(streams))
        with _scratch() as folder:
            writing = timed(report.write, folder / "report.html")[0]
            megabytes = (folder / "report.html").stat().st_size / 1e6
        label = f"a report of {streams:,} x {rows:,} x {fields} (streams, rows, fields)"
        figures.append((label, f"add {adding:.2f} s, write {writing:.2f} s, {megabytes:.1f} MB", "stated"))
    return figures


def _seconds_adding(report: DetectionReport, stream: int, rows: int, fields: int) -> float:
    chance = np.random.default_rng(stream)
    alert = chance.random(rows) < 0.001
    add = partial(
        report.add,
        fields=[f"field {number}" for number in range(fields)],
        values=chance.normal(size=(rows, fields)).round(3),
        expected=(expected := chance.normal(0, 0.2, (rows, fields))),
        lower=expected - 2.6,
        upper=expected + 2.6,
        times=np.datetime64("2000-01-01", "us") + np.arange(rows) * np.timedelta64(5, "m"),
        score=0.5 * (chance.random(rows) + alert),
        alert=alert,
        status=1 + alert,
    )
    return timed(add, str(stream))[0]


def _latencies(frame: pl.DataFrame, options: tuple[object, ...]) -> list[float]:
    header, first, *lines = _as_csv(frame).encode().splitlines(keepends=True)
    command, pipe = [*_DETECT, "-", *map(str, options)], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process:

        def exchange(line: bytes) -> None:
            os.write(process.stdin.fileno(), line)
            if not process.stdout.readline():
                raise RuntimeError("the command ended early")

        exchange(header + first)
        process.stdout.readline()
        return [timed(exchange, line)[0] for line in lines]


def _series(rows: int, keys: int = 1) -> pl.DataFrame:
    """A noisy daily rhythm at five minutes, for each key in turn."""
    steps = np.arange(rows).repeat(keys)
    values = 50 + 20 * np.sin(steps * 2 * np.pi / 288) + np.random.default_rng(0).normal(0, 1, len(steps))
    times = np.datetime64("2000-01-01", "us") + steps * np.timedelta64(5, "m")
    hosts = {"host": "host-" + pl.Series(np.arange(len(steps)) % keys).cast(pl.String)} if keys > 1 else {}
    return pl.DataFrame({"time": times, **hosts, "value": values.round(3)})


def _as_csv(frame: pl.DataFrame) -> str:
    return frame.write_csv(datetime_format="%Y-%m-%d %H:%M:%S")


def _saved(frame: pl.DataFrame, path: Path) -> Path:
    if path.suffix == ".csv":
        path.write_text(_as_csv(frame))
    elif path.suffix == ".jsonl":
        frame.write_ndjson(path)
    else:
        frame.write_parquet(path)
    return path


def _seconds_on_arrays(frame: pl.DataFrame) -> float:
    values, times = frame["value"].to_numpy(), frame["time"].to_numpy()
    Detector().run(values[:1000], times[:1000])
    return timed(Detector().run, values, times)[0]


def _detect(*arguments: object, stdin: Path | None = None, **environment: str) -> Cost:
    with (stdin or Path(os.devnull)).open("rb") as source:
        seconds, done = timed(
            subprocess.run,
            [*_DETECT, *map(str, arguments)],
            stdin=source,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=os.environ | environment,
            text=True,
        )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Cost(seconds, int(done.stderr.split("VmHWM:")[1].split()[0]) * 1024 / 1e6, done.stderr)


def _speedup(one: float, two: float) -> str:
    return f"{one / two:.2f} times ({one:.1f} s, {two:.1f} s)"


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def _cluster(workers: int) -> Iterator[str]:
    from distributed import Client

    with _scratch() as folder, ExitStack() as stack:
        card = folder / "scheduler.json"
        worker = "worker", "--nthreads", "1", "--no-nanny", "--local-directory", str(folder)
        for role in [("scheduler", "--port", "0"), *[worker] * workers]:
            command = [sys.executable, "-m", "dask", *role, "--scheduler-file", str(card), *_LOCAL]
            stack.callback(stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL)).kill)
        with Client(scheduler_file=str(card), set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=120)
        yield json.loads(card.read_text())["address"]
