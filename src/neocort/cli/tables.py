"""Tables on standard output."""

import io
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.table import Table


def new_table(first: str, *others: str, figures: bool = True) -> "Table":
    """An empty table with these titles. With `figures`, the columns after the first are set to the right."""
    from rich.box import SIMPLE_HEAD
    from rich.table import Column, Table

    columns = (Column(title, justify="right" if figures else "left", overflow="fold") for title in others)
    return Table(Column(first, overflow="fold"), *columns, box=SIMPLE_HEAD, show_edge=False, pad_edge=False)


def show(*parts: object) -> None:
    """Print each part below the last. Text is never markup, and only a terminal wraps it."""
    from rich.console import Console

    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale may lack a character of the user's.
        sys.stdout.reconfigure(errors="backslashreplace")
    width = None if sys.stdout.isatty() else 1000
    Console(markup=False, emoji=False, highlight=False, width=width).print(*parts, sep="\n")
