"""`neocort state`: listing the streams of a state, and forgetting some."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from neocort.core.errors import InputError
from neocort.jobs.job import Key, shown_time
from neocort.jobs.state.folder import State, open_state
from neocort.jobs.state.ledger import NAME, StateError
from neocort.tables.messages import quoted


class Entry(NamedTuple):
    """One stream of a state."""

    file: str
    """For a folder input, the file that it comes from."""
    key: dict[str, str]
    """Its cell in each key column."""
    archived: bool
    rows: int
    last_time: str


def list_streams(folder: Path, terms: Sequence[str] = (), *, archived: bool = False) -> list[Entry]:
    """The streams that `terms` choose, or all; with `archived`, only those that are.

    A term is a cell, `COLUMN=CELL`, a whole key with commas between its cells, or the file of a folder
    input. Terms for one column are alternatives, and those for different columns must all hold.
    """
    entries = [entry for file, state in _states(folder) for entry in _entries(file, state)]
    spellings = [_spellings(entry) for entry in entries]
    wanted: defaultdict[object, set[str]] = defaultdict(set)
    for term in terms:
        if (column := next((each[term] for each in spellings if term in each), None)) is None:
            known = quoted([",".join(entry.key.values()) or entry.file for entry in entries], 5)
            raise InputError(f"{folder}: has no key {quoted([term])}; it has {known or 'none'}")
        wanted[column].add(term)
    return [
        entry
        for entry, own in zip(entries, spellings, strict=True)
        if all(any(own.get(term) == column for term in choices) for column, choices in wanted.items())
        and (entry.archived or not archived)
    ]


def forget_streams(folder: Path, entries: Sequence[Entry]) -> None:
    """Delete what these streams have learned. Their rows are new again, if they come again."""
    keys: defaultdict[str, list[Key]] = defaultdict(list)
    for entry in entries:
        keys[entry.file].append(tuple(entry.key.values()))
    for file, state in _states(folder):
        for key in keys[file]:
            state.forget(key)
        if keys[file] and not state.marks.active and not state.ledger.has("archived"):
            for kind in ("held", "unfinished"):
                state.ledger.clear(kind)
        state.commit()


def _states(folder: Path) -> Iterator[tuple[str, State]]:
    """The state, and for a folder input that of each file. Layout 1 did not keep the files' names."""
    if not (folder / NAME).is_file():
        raise StateError(f"{folder}: is not neocort's state; name the folder that --state was given")
    with open_state(folder) as state:
        yield "", state
        names = {state.within(name): name for name in state.files()}
        for database in sorted(folder.glob(f"files/*/{NAME}")):
            with open_state(database.parent) as inner:
                yield names.get(database.parent, database.parent.name), inner


def _entries(file: str, state: State) -> Iterator[Entry]:
    if (layout := state.layout) is not None:
        for archived, marks in ((False, state.marks.active), (True, state.marks.archived())):
            for key, mark in sorted(marks.items()):
                time = shown_time(mark.end, layout) if mark.end > float("-inf") else ""
                yield Entry(file, dict(zip(layout.keys, key, strict=True)), archived, mark.rows, time)


def _spellings(entry: Entry) -> dict[str, object]:
    """Each term that would choose a stream, with the column that it speaks of."""
    cells = list(entry.key.values())
    spellings: dict[str, object] = {entry.file: Path} if entry.file else {}
    spellings |= dict.fromkeys((",".join(cells), ", ".join(cells)), Key)
    for column, cell in reversed(entry.key.items()):
        spellings |= dict.fromkeys((cell, f"{column}={cell}"), column)
    return spellings
