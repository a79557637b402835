"""The commit that keeps output and state in step.

1. Before any row is added, the state records where the output ends.
2. Rows are written, and only then does the state accept what they taught.
3. A checkpoint makes the output durable, then commits the state with the output's new end.

After a crash the state is that of the last commit, and the next run cuts the output back to match it.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from neocort.core.atomic import sync_folder
from neocort.core.errors import NeocortError
from neocort.files import Layout, open_writer
from neocort.files.writing.sinks import Keep
from neocort.files.writing.widening import extend_rows, lacking_results, widened
from neocort.jobs.output import Output, open_output, regular_file
from neocort.jobs.state.folder import State


@contextmanager
def continue_output(path: Path | None, state: State, layout: Layout, results: list[str]) -> Iterator[Output]:
    """An output that keeps its earlier rows, and whose checkpoints commit the state.

    Earlier rows get empty cells for any of the last `results` columns that they lack.
    """
    file = regular_file(path)
    name = None if file is None else _name(state, file)

    def commit(end: int, durable: bool) -> None:
        if name is not None:
            state.ledger.put("output", name, end)
        state.commit(durable=durable)

    with (
        nullcontext() if file is None else _keeping(file, state, layout, results) as keep,
        open_output(path, layout, keep=keep, commit=commit) as output,
    ):
        yield output


@contextmanager
def _keeping(file: Path, state: State, layout: Layout, results: list[str]) -> Iterator[int]:
    """What stays of an earlier output. Only while a run may leave uncommitted rows is its end on record."""
    name, existed = _name(state, file), file.exists()
    end = _end(file, state.ledger.get("output", name, "all"))
    added = dict(state.ledger.read_all("added"))
    if end and added and state.ledger.get("columns", name) != list(layout.echoed):
        end = _widen(file, end, state, layout, added)
    if end and (lacking := lacking_results(file, len(layout.echoed), results)):
        with _rewriting(file, end, state):
            extend_rows(file, lacking)
        end = _end(file, "all")
    state.ledger.put("columns", name, layout.echoed if added else None)
    state.ledger.put("output", name, end)
    state.commit()
    try:
        yield end
    finally:
        with suppress(NeocortError, OSError):  # The record stays, as after a crash.
            state.ledger.rollback()
            if state.ledger.get("output", name) == _end(file, "all"):
                state.ledger.put("output", name, None)
                state.commit()
            if not existed and file.exists() and not file.stat().st_size and sys.exception():
                file.unlink()


def _widen(file: Path, end: int, state: State, layout: Layout, added: dict[str, str]) -> int:
    """Give an earlier output the key columns that were added since, and return its new end."""
    rows = widened(file, end, layout.echoed, added)
    if rows is None:
        return end
    with _rewriting(file, end, state), open_writer(file) as writer:
        writer.write_frame(rows)
    return _end(file, "all")


@contextmanager
def _rewriting(file: Path, end: int, state: State) -> Iterator[None]:
    """Cut an output back to what is committed, so that the block can replace it with one of another size."""
    with open_writer(file, keep=end) as writer:
        if writer.grows:
            os.truncate(file, end)
    state.ledger.put("output", _name(state, file), None)  # All that the file holds is committed now.
    state.commit()
    yield
    sync_folder(file.resolve().parent)


def _end(file: Path, keep: Keep) -> int:
    if not file.exists():
        return 0
    with open_writer(file, keep=keep) as writer:
        return writer.checkpoint()


def _name(state: State, file: Path) -> str:
    """The output as seen from the state, so that the two can move together."""
    try:
        return os.path.relpath(file.resolve(), state.folder.resolve())
    except ValueError:  # They are on different drives.
        return str(file.resolve())
