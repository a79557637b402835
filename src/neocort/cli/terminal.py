"""Standard error: messages, and on a terminal a progress bar for long work."""

import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_PATIENCE_SECONDS = 1.0
_COMPILING = "compiling for first use; later runs start at once"
_COMPILING_IN_VAIN = "compiling; to do that only once, set NUMBA_CACHE_DIR to a folder that you can write"


class Terminal(logging.Handler):
    """A job's console. As a log handler it says, once, that kernels are being compiled."""

    def __init__(self, bar: bool) -> None:
        super().__init__()
        self._bar_from = time.monotonic() + _PATIENCE_SECONDS if bar else float("inf")
        self._bar: Any = None
        self._compiling = False
        self._writing = threading.Lock()

    def say(self, line: str) -> None:
        with self._writing:
            say(line)

    def progress(self, share: float) -> None:
        with self._writing:
            if self._bar is None and share < 1 and time.monotonic() >= self._bar_from:
                self._bar = _start_bar()
            if self._bar is not None:
                self._bar.update(self._bar.task_ids[0], completed=share)

    def emit(self, record: logging.LogRecord) -> None:
        if not self._compiling:
            self._compiling = True
            self.say(_COMPILING if vars(record)["kept"] else _COMPILING_IN_VAIN)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
        super().close()


@contextmanager
def open_terminal(results_shown: bool = False) -> Iterator[Terminal]:
    """The console for one command. There is no bar among results that are shown on the terminal."""
    terminal = Terminal(sys.stderr is not None and sys.stderr.isatty() and not results_shown)
    compiler = logging.getLogger("neocort.core.jit.compiler")
    level = compiler.level
    compiler.setLevel(logging.INFO)
    compiler.addHandler(terminal)
    try:
        yield terminal
    finally:
        compiler.removeHandler(terminal)
        compiler.setLevel(level)
        terminal.close()


def say(line: str) -> None:
    """Print one line, with no control character from the data. Having no reader is no failure."""
    if sys.stderr is not None:
        try:
            print(printable(line), file=sys.stderr, flush=True)
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def printable(text: str) -> str:
    """Users' text with each control character spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _start_bar() -> Any:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=4)
    bar.add_task("", total=1)
    bar.start()
    return bar
