"""The command's entry point. Each subcommand lives in a module of its own."""

import atexit
import gc
import os
import sys
import traceback
from typing import Annotated

import typer

from neocort.cli.demo import demo
from neocort.cli.detect import detect
from neocort.cli.evaluate import evaluate
from neocort.cli.experiment import experiment
from neocort.cli.forecast import forecast
from neocort.cli.images import images
from neocort.cli.inspect import inspect
from neocort.cli.state import state
from neocort.cli.terminal import say
from neocort.core.errors import NeocortError, describe

_OWN_FAULT = 70  # EX_SOFTWARE of sysexits.h

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command()(demo)
app.command()(detect)
app.command()(forecast)
app.command()(inspect)
app.command()(evaluate)
app.command()(experiment)
app.add_typer(state, name="state")
app.add_typer(images, name="images")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"neocort {version('neocort')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_show_version, is_eager=True, help="Show the release.")


@app.callback()
def _neocort(version: Annotated[bool, _VERSION] = False) -> None:
    """Cortical learning for data that arrives over time."""


def main() -> None:
    """Run the command. Bad input ends in one line on standard error and exit status 2.

    Status 1 means an alert and nothing else, though Python and Typer would use it for any failure.
    """
    # Numba and Polars load many objects that live to the end: searching them for garbage is wasted.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        _run()
    except BrokenPipeError:  # the reader has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (NeocortError, OSError) as error:
        say(f"neocort: {describe(error)}")
        sys.exit(2)
    except MemoryError:
        say("neocort: out of memory")
        sys.exit(2)
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException:  # a panic in Polars is no Exception
        for line in traceback.format_exc().splitlines():
            say(line)
        say("neocort: failed unexpectedly, which is a fault in neocort or in its installation")
        sys.exit(_OWN_FAULT)


def _run() -> None:
    """Run the app, and raise again what Typer or Rich turned into status 1: an EOFError or a closed pipe."""
    try:
        app(prog_name="neocort")
    except SystemExit as end:
        cause = end.__context__
        if isinstance(cause, typer.Exit) or (isinstance(end.code, int | None) and end.code != 1):
            raise
        raise cause or RuntimeError(f"a library exited with {end.code!r}") from cause and cause.__cause__
