"""Doing a driver's work on Dask distributed.

A task takes bytes that hold models and rows, and returns bytes that hold new models and results. It changes
nothing else, so Dask may repeat it after losing a worker, and workers need no files.
"""

import hashlib
import logging
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from neocort.core.errors import NeocortError
from neocort.core.extras import needing
from neocort.jobs.job import Console
from neocort.jobs.stopping import PAUSE, Stop
from neocort.streams.fleet.driver import Executor
from neocort.streams.fleet.partitions import Partition

_CONNECT_SECONDS = 10
_TASK_CELLS = 2**16
_TASK_KEYS = 32
_TASKS_PER_THREAD = 3  # so that a worker has its next task at hand


class ClusterError(NeocortError):
    """A cluster that cannot be reached, or cannot do the work."""


class Cluster(Executor):
    """Sends work to a cluster. Each of this machine's threads waits for one task."""

    def __init__(self, client: Any, address: str, stop: Stop) -> None:
        self._client, self._address, self._stop = client, address, stop
        self._count_threads()

    def bundles(self, partitions: Sequence[Partition]) -> list[Sequence[Partition]]:
        """Groups that are large beside the cost of a task, and small enough to keep all workers busy."""
        if len(partitions) > self.threads:
            self._count_threads()
        wanted = min(
            _TASK_CELLS, sum(partition.values.size for partition in partitions) // (2 * self.threads)
        )
        bundles: list[list[Partition]] = []
        cells = 0
        for partition in partitions:
            if not bundles or cells >= wanted or len(bundles[-1]) == _TASK_KEYS:
                bundles.append([])
                cells = 0
            bundles[-1].append(partition)
            cells += partition.values.size
        return list(bundles)

    def do(self, work: Callable[[], Any]) -> Any:
        with _explaining(self._address):
            future = self._client.submit(_do, pickle.dumps(work), _release(), pure=False)
            while True:
                with suppress(TimeoutError):
                    future.exception(timeout=10 * PAUSE)
                    break
                self._stop.check()
            answer = future.result()
        return pickle.loads(answer)

    def _count_threads(self) -> None:
        with _explaining(self._address):
            self.threads = _TASKS_PER_THREAD * max(sum(self._client.nthreads().values()), 1)


@contextmanager
def open_cluster(address: str, console: Console, stop: Stop) -> Iterator[Cluster]:
    """Connect to a scheduler, and wait until it has a worker."""
    with needing("dask"):
        import dask.config
        from distributed import Client
    for name in ("distributed", "distributed.client"):  # Its failures reach us as exceptions.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        with _explaining(address):
            client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        with client:
            with _explaining(address):
                if not client.nthreads():
                    console.say(f"{address}: waiting for a worker; start one with `dask worker {address}`")
            yield Cluster(client, address, stop)


def _do(work: bytes, release: str) -> bytes:
    if release != _release():
        raise ClusterError("a worker has another release of neocort; install the same one everywhere")
    return pickle.dumps(pickle.loads(work)())


@cache
def _release() -> str:
    """A digest of the package's source, since other code would give other results."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()


@contextmanager
def _explaining(address: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Dask raises whatever went wrong, anywhere.
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        advice = (
            "" if isinstance(error, NeocortError) else "; check that Dask runs there, with neocort installed"
        )
        raise ClusterError(f"--scheduler {address}: {reason.rstrip('.')}{advice}") from None
