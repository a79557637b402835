"""Putting users' names and cells into messages."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from neocort.core.errors import InputError

Warn = Callable[[str], None]
"""Takes one line for standard error."""


class NoRows(InputError):  # noqa: N818
    """An input without a row of data, which is no fault in one export of many."""

    def __init__(self, message: str = "has no data rows") -> None:
        super().__init__(message)


class OptionNeededError(InputError):
    """A fault that an option of the command can mend. `plain` is the remedy where there is none."""

    def __init__(self, problem: str, option: str, plain: str) -> None:
        super().__init__(problem, option, plain)

    def __str__(self) -> str:
        return f"{self.args[0]}; {self.args[1]}"


@contextmanager
def without_options() -> Iterator[None]:
    """Stand around a reading whose user cannot pass `ReadOptions`, so that no message advises one."""
    try:
        yield
    except OptionNeededError as error:
        raise InputError(f"{error.args[0]}; {error.args[2]}") from None


def counted(count: int, noun: str) -> str:
    """A count with its noun, for a message.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'s' * (count != 1)}"


def quoted(texts: Iterable[str], most: int = 8) -> str:
    """Names or cells for a message: quoted, on one line, and cut short if need be."""
    shown = [repr(text if len(text) <= 60 else text[:57] + "...") for text in texts]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Turn whatever goes wrong in reading into one line that begins with the file's name."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name}: {error.args[0]}", *error.args[1:]) from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror or error}") from None
