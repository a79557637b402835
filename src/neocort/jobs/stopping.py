"""Ctrl-C and SIGTERM as a request that a run honours at its next safe point."""

import io
import os
import select
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

PAUSE = 0.05
"""The seconds that any wait lasts before it looks for a request to stop."""

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_ECHO_SECONDS = 2.0  # `timeout` and other wrappers deliver one request twice.


class Stopped(BaseException):
    """A run ends before its input does."""


class Stop:
    """Whether the run has been asked to end, and by which signal."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self._asked = 0.0

    def check(self) -> None:
        if self.signal is not None:
            raise Stopped

    @contextmanager
    def on_signals(self) -> Iterator["Stop"]:
        """Take the first signal as the request. A later one ends the process, which state survives."""
        if threading.current_thread() is not threading.main_thread():
            yield self
            return
        before = [signal.signal(number, self._request) for number in _SIGNALS]
        try:
            yield self
        finally:
            for number, handler in zip(_SIGNALS, before, strict=True):
                signal.signal(number, handler)

    def _request(self, number: int, _: Any) -> None:
        if self.signal is None:
            self.signal, self._asked = number, time.monotonic()
        elif time.monotonic() > self._asked + _ECHO_SECONDS:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)


class Attended(io.BufferedIOBase):
    """A stream that calls `idle` at each pause while it waits for bytes, and reads none after a stop."""

    def __init__(self, stream: Any, stop: Stop) -> None:
        self.idle: Callable[[], None] = lambda: None
        self._stream, self._stop = stream, stop
        self._descriptor: int | None = None
        if os.name == "posix":  # Elsewhere, pipes cannot be polled.
            with suppress(io.UnsupportedOperation):
                self._descriptor = stream.fileno()

    def read1(self, size: int = -1, /) -> bytes:
        self._stop.check()
        while self._descriptor is not None and not select.select([self._descriptor], [], [], PAUSE)[0]:
            self._stop.check()
            self.idle()
        data: bytes = self._stream.read1(size)
        if not data:
            self._stop.check()  # Ctrl-C ends the writer too, perhaps in the middle of a line.
        return data
