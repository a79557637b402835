"""Opening one input, with its state and its output, and feeding it through."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl

from neocort.core.errors import InputError, ParameterError
from neocort.files import Batch, Layout, LiveTable, NoRows, Table, open_stream, open_table
from neocort.jobs.feed import Context, Feed, result_columns
from neocort.jobs.job import Alerting, Job, Stream
from neocort.jobs.output import open_output
from neocort.jobs.state.columns import follow_columns, open_like
from neocort.jobs.state.feed import StateFeed
from neocort.jobs.state.folder import State
from neocort.jobs.state.output import continue_output
from neocort.jobs.state.pending import Pending
from neocort.jobs.stopping import Attended


def run_live(job: Job, context: Context, state: State | None) -> None:
    """Run a job on standard input."""
    if sys.stdin is None:
        raise InputError("standard input is closed")
    name, stream, say = "standard input", Attended(sys.stdin.buffer, context.stop), context.console.say

    def open_with(pending: Pending | None) -> LiveTable:
        earlier, last_line = state.layout if state else None, pending.last_line if pending else None
        table = open_stream(stream, job.reading, say, earlier=earlier, last_line=last_line)
        if state is None and job.output is not None and job.output.is_file():
            say(f"{job.output}: exists, so it is replaced at the end; --state adds to it at once")
        return table

    with _feeding(job, context, state, name, open_with) as (feed, batches):
        if feed is not None:
            feed.follow(batches, stream)


def run_file(
    job: Job, context: Context, state: State | None, path: Path, name: str, progress: Callable[[float], None]
) -> bool:
    """Run a job on one file, and return whether its end was reached."""
    say = cache(context.console.say)  # A file may be read more than once.

    def open_with(pending: Pending | None) -> Table:
        if state is None or pending is None:
            return open_table(path, job.reading, say)
        reader = partial(open_table, path, job.reading, say, last_line=pending.last_line)
        return open_like(state, lambda earlier: reader(earlier=earlier))

    with _feeding(job, context, state, name, open_with) as (feed, batches):
        return feed is None or feed.read(batches, progress)


def recall(state: State, name: str, context: Context) -> None:
    """Give the task the alerts that a run which ended early did not get to tell."""
    if isinstance(context.task, Alerting) and (layout := state.layout) is not None:
        with context.lock:
            for _, (key, excerpt) in state.ledger.read_all("untold"):
                context.task.recall(Stream(name, tuple(key), layout.values + layout.symbols), excerpt)


def recall_incidents(state: State, name: str, context: Context) -> None:
    """Give the table of incidents those that earlier runs found."""
    if context.incidents is not None and (layout := state.layout) is not None:
        context.incidents.open_file(name, layout.keys)
        for key, record in state.incidents.read():
            context.incidents.put(name, key, [record])


@contextmanager
def _feeding(
    job: Job,
    context: Context,
    state: State | None,
    name: str,
    open_with: Callable[[Pending | None], Table | LiveTable],
) -> Iterator[tuple[Feed | None, Iterable[Batch]]]:
    """An input's feed and batches. There is no feed if neither it nor the state has ever had a row."""
    say, source = context.console.say, job.source or name
    pending = None if state is None else Pending(state, job.source)
    file, batches, layout = None, [], None
    try:
        table = open_with(pending)
        say(f"{source}: {table.layout.description}")
        file, layout = table if isinstance(table, Table) else None, table.layout
    except NoRows:
        if state is None or pending is None:
            raise
        say(f"{source}: has no data rows")
        row = pending.last_line.row
        table, layout = None, state.layout or (row.layout if row else None)
        if layout is None:
            pending.hold_line()
            pending.save()
            state.commit()
            for line in pending.summary():
                say(f"{source}: {line}")
            yield None, ()
            return
        batches = [_no_rows(layout)] * (job.output is None)  # Standard output still gets its header.
    with context.lock:
        try:
            model = context.task.model(layout)
        except ParameterError as error:
            raise InputError(f"{source}: {error}") from None
    if state is None:
        opened = open_output(job.output, layout, live=job.source is None)
    else:
        recall(state, name, context)
        columns = follow_columns(state, layout, file, str(source), model)
        recall_incidents(state, name, context)
        opened = continue_output(job.output, state, layout, list(result_columns(model, layout)))
    with opened as output:
        parts = job, context, name, layout, model, output
        if state is None or pending is None:
            feed = Feed(*parts)
        else:
            feed = StateFeed(
                *parts, state=state, columns=columns, pending=pending, reread=file.batches if file else None
            )
        yield feed, batches if table is None else table.batches()
    for line in feed.summary():
        say(f"{source}: {line}")


def _no_rows(layout: Layout) -> Batch:
    cells = pl.DataFrame(schema=dict.fromkeys(layout.echoed, pl.String))
    times = np.empty(0, "datetime64[us]") if layout.calendar else None
    return Batch(layout, cells, times, np.empty((0, len(layout.values))), np.empty(0, np.int64))
