"""The stream runner: any model of streams over a file, a folder or live input."""

import errno
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from neocort.core.atomic import clear_drafts
from neocort.core.errors import InputError, NeocortError, describe
from neocort.core.threads import in_threads
from neocort.files import OutputError
from neocort.jobs.detection.incidents import IncidentTable
from neocort.jobs.feed import Context
from neocort.jobs.inputs import recall, recall_incidents, run_file, run_live
from neocort.jobs.job import Console, Job, Task
from neocort.jobs.paths import check_paths, plan_folder
from neocort.jobs.state.folder import State, make_folder, open_state
from neocort.jobs.stopping import Stop, Stopped
from neocort.streams.fleet.driver import Executor
from neocort.tables.messages import counted


def run(job: Job, task: Task, console: Console, stop: Stop | None = None) -> int:
    """Do a job, and return its exit status: 0, or 128 plus the signal that ended a file early.

    Raises:
        NeocortError: The input, the output or the state cannot be used.
    """
    stop = stop or Stop()
    check_paths(job)
    plan = plan_folder(job, job.source) if job.source is not None and job.source.is_dir() else {}
    for folder in {
        path.resolve().parent for path in (job.output, job.report, job.incidents, *plan.values()) if path
    }:
        clear_drafts(folder)
    table = None if job.incidents is None else IncidentTable(job.incidents, by_file=bool(plan))
    with nullcontext() if job.state is None else open_state(job.state) as state:
        kept = complete = False
        try:
            with _open_executor(job, console, stop) as executor:
                complete, kept = _run(job, Context(task, console, stop, executor, table), state, plan), True
        except (Stopped, BrokenPipeError):
            complete = job.source is None
        except OSError as error:  # All but temporary files have a name.
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or not _is_temporary(error):
                raise
            raise OutputError(
                f"{tempfile.gettempdir()}: {error.strerror}; set TMPDIR to a roomier folder"
            ) from None
        if not complete and (stop.signal or job.report):
            console.say(
                f"stopped early; {'run it again to go on' if state else 'the results are not complete'}"
            )
        if kept and (complete or state is not None):
            _finish(task, table, console)
        if kept and complete and state is not None:
            _clear_told(state)
    return 0 if complete or stop.signal is None else 128 + stop.signal


def _run(job: Job, context: Context, state: State | None, plan: dict[Path, Path]) -> bool:
    if job.source is None:
        run_live(job, context, state)
        return True
    if plan:
        return _run_folder(job, context, state, job.source, plan)
    return run_file(job, context, state, job.source, job.source.name, context.console.progress)


def _finish(task: Task, table: IncidentTable | None, console: Console) -> None:
    for line in task.finish():
        console.say(line)
    if table is not None:
        table.write()
        console.say(f"{counted(len(table), 'incident')} written to {table.path}")


def _is_temporary(error: OSError) -> bool:
    return not error.filename or Path(error.filename).parent.match(f"{tempfile.gettempdir()}/neocort-*")


def _clear_told(state: State) -> None:
    """The alerts are in the summary and the report now, so no later run need tell of them."""
    for name in state.files(untold=True):
        with open_state(state.within(name)) as inner:
            _clear_told(inner)
        state.ledger.put("file", name, False)
    state.ledger.clear("untold")
    state.commit()


@contextmanager
def _open_executor(job: Job, console: Console, stop: Stop) -> Iterator[Executor]:
    if job.scheduler is None:
        yield Executor(job.workers)
    else:
        from neocort.jobs.cluster import open_cluster

        with open_cluster(job.scheduler, console, stop) as executor:
            yield executor


def _run_folder(
    job: Job, context: Context, state: State | None, folder: Path, plan: dict[Path, Path]
) -> bool:
    """Run several files at once, each with a state of its own. A bad file does not hold up the others."""
    names = {path: path.relative_to(folder).as_posix() for path in plan}
    sizes = {path: path.stat().st_size + 1 if path.exists() else 1 for path in plan}
    threads, total = min(context.executor.threads, len(plan)), sum(sizes.values())
    done = dict.fromkeys(plan, 0.0)

    def progress(path: Path, share: float) -> None:
        done[path] = share * sizes[path] / total
        context.console.progress(sum(done.values()))

    def attempt(path: Path) -> bool | None:
        part = replace(job, source=path, output=plan[path], memory=job.memory // threads)
        try:
            context.stop.check()
            make_folder(plan[path].parent)
            with nullcontext() if state is None else open_state(state.within(names[path])) as inner:
                ended = run_file(part, context, inner, path, names[path], lambda share: progress(path, share))
                if state is not None and inner is not None:
                    state.ledger.put("file", names[path], inner.ledger.has("untold"))
            return ended
        except Stopped:
            return False
        except (NeocortError, OSError) as error:
            context.console.say(f"neocort: {describe(error)}")
            with context.lock:
                context.task.note_failure(names[path], describe(error).removeprefix(str(path)).lstrip(":, "))
            return None

    if state is not None:
        state.hold_to({"input": "a folder"})
        for name in sorted(set(state.files(untold=True)) - set(names.values())):
            with open_state(state.within(name)) as inner:
                recall(inner, name, context)
        for name in names.values():
            state.ledger.put("file", name, True)
        state.commit()
    outcomes = dict(zip(plan, in_threads(attempt, plan, threads), strict=True))
    if state is not None and context.incidents is not None:  # A file that is gone or failed has had some too.
        for name in sorted(set(state.files()) - {names[path] for path in plan if outcomes[path]}):
            with open_state(state.within(name)) as inner:
                context.incidents.drop_file(name)
                recall_incidents(inner, name, context)
    if failed := [path for path, outcome in outcomes.items() if outcome is None]:
        if len(failed) < len(plan):
            _finish(context.task, context.incidents, context.console)
        raise InputError(f"{len(failed):,} of {counted(len(plan), 'file')} failed, the first {failed[0]}")
    return all(outcomes.values())
