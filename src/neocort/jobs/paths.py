"""Where a job's files are, and the checks that keep one from destroying another."""

import os
from collections import Counter
from itertools import combinations
from pathlib import Path

from neocort.core.errors import InputError
from neocort.files import OutputError, list_tables, output_name
from neocort.files.writing.writer import format_of
from neocort.jobs.job import Job


def check_paths(job: Job) -> None:
    """Refuse, before any work, a job that would write over its input or could not write its report."""
    paths = {
        "the input": job.source or Path("/dev/stdin"),
        "the output": job.output or Path("/dev/stdout"),
        "the state": job.state,
        "the report": job.report,
        "the table of incidents": job.incidents,
    }
    for (role, path), (other_role, other) in combinations(paths.items(), 2):
        if path is not None and other is not None and _identity(path) == _identity(other) is not None:
            raise InputError(f"{other}: is {role}, so it cannot be {other_role} too; name another")
    if job.source is not None and not job.source.exists():
        raise InputError(f"{job.source}: there is no such file or folder")
    for path in (job.output, job.report, job.incidents):
        if path is not None and job.state is not None and _is_below(path, job.state):
            raise InputError(f"{path}: is inside the state, which is only neocort's; name another")
    for path in filter(None, (job.report, job.incidents)):
        if path.is_dir() or not (_identity(path) is None or os.access(path.parent, os.W_OK)):
            raise OutputError(f"{path}: cannot be written; name a file in a folder that exists")
    if job.incidents is not None:
        format_of(job.incidents)
    if job.output is not None and job.output.is_dir() and not (job.source and job.source.is_dir()):
        raise OutputError(f"{job.output}: is a folder; name a file with -o")


def plan_folder(job: Job, folder: Path) -> dict[Path, Path]:
    """Each table below a folder, with the file that its results go to."""
    if job.output is None and (not (job.report or job.incidents) or job.state is not None):
        raise InputError(f"{folder}: is a folder; name a folder for its results with -o")
    if job.output is not None and job.output.exists() and not job.output.is_dir():
        raise OutputError(f"{job.output}: is a file, but the results of a folder go to a folder")
    if (
        job.incidents is not None
        and _is_below(job.incidents, folder)
        and not (job.output and _is_below(job.incidents, job.output))
    ):
        raise InputError(
            f"{job.incidents}: is inside the input, where it would be read as a table; name another"
        )
    inner = [path for path in (job.output, job.state) if path is not None and _is_below(path, folder)]
    tables = [table for table in list_tables(folder) if not any(_is_below(table, path) for path in inner)]
    if not tables:
        raise InputError(f"{folder}: holds no CSV, TSV, JSON, Parquet or xlsx file")
    if job.output is None:
        plan = dict.fromkeys(tables, Path(os.devnull))
    else:
        plan = {table: job.output / output_name(table.relative_to(folder)) for table in tables}
    _check_plan(plan, [path for path in (job.report, job.incidents) if path])
    return plan


def _check_plan(plan: dict[Path, Path], summaries: list[Path]) -> None:
    inputs = set(map(_identity, plan))
    outputs = {path: _identity(path) for path in (*plan.values(), *summaries)}
    uses = Counter(path.resolve() for path in (*plan.values(), *summaries))
    for path, identity in outputs.items():
        if identity is not None and (identity in inputs or uses[path.resolve()] > 1):
            role = (
                "one of the inputs, which would be lost" if identity in inputs else "the output of two files"
            )
            raise InputError(f"{path}: is {role}; name another")


def _identity(path: Path) -> object:
    """What all names of one file have in common. A terminal or a pipe has nothing to lose, and gets None."""
    if not path.exists():
        return path.resolve()
    status = path.stat()
    return (status.st_dev, status.st_ino) if path.is_file() or path.is_dir() else None


def _is_below(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())
