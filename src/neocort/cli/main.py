"""The command's entry point. Each subcommand lives in a module of its own."""

import atexit
import gc
import sys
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
from neocort.core.errors import NeocortError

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
    """Run the command. Bad input ends in one line on standard error and exit status 2."""
    # Numba and Polars load many objects that live to the end: searching them for garbage is wasted.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="neocort")
    except (NeocortError, OSError) as error:
        named = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
        say(f"neocort: {named or error}")
        sys.exit(2)
    except MemoryError:
        say("neocort: out of memory")
        sys.exit(2)
