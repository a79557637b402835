"""From files of results and labels to an evaluation."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neocort.core.errors import InputError, ParameterError
from neocort.files import list_tables
from neocort.files.labels import find_label_column, labels_from_entry, read_entries
from neocort.files.pairing import match, without_extensions
from neocort.files.whole import WholeTable, read_columns
from neocort.streams.evaluation import Evaluation, Labels, evaluate
from neocort.tables.cells.date_formats import Times
from neocort.tables.messages import Warn, naming, quoted

_LABEL_MARK = re.compile(r"[._-]labels?$", re.IGNORECASE)
_RESULT_COLUMNS = ("anomaly_score", "alert", "status", "cause")

Scored = tuple[NDArray[np.float64], Labels]


@dataclass(frozen=True)
class EvaluateOptions:
    """Each is the option of `neocort evaluate` with the same name."""

    column: str = "alert"
    keys: tuple[str, ...] = ()
    time: str | None = None
    label_column: str | None = None
    exact_windows: bool = False
    skip: int | None = None
    partial: bool = False


class _Stream(NamedTuple):
    name: str
    address: str
    """The file's whole path, then the key's values, joined by slashes."""
    scores: NDArray[np.float64]
    times: Times | None
    rows: NDArray[np.int64]
    """Which rows of its file it has."""


def evaluate_files(
    results: str | os.PathLike[str],
    labels: str | os.PathLike[str],
    options: EvaluateOptions | None = None,
    warn: Warn = lambda message: None,
) -> Evaluation:
    r"""Score a result file, or a folder of them, against a JSON file, label files or a column of its own.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "out.csv").write_text("label,alert\n" + "0,0\n" * 99 + "1,1\n")
    ...     evaluate_files(folder, "label").overall.recall
    1.0
    """
    job = _Job(Path(results), options or EvaluateOptions(), warn)
    path = Path(labels)
    if not path.exists():
        if without_extensions(path.name) != path.name or len(path.parts) > 1:
            raise InputError(f"--labels {path}: there is no such file or folder")
        streams = job.by_own_column(os.fspath(labels))
    elif path.is_file() and path.suffix.lower() == ".json":
        streams = job.by_entries(path)
    else:
        streams = job.by_label_files(path)
    skip = job.options.skip
    if skip is not None:
        streams = {name: (scores, replace(truth, skip=skip)) for name, (scores, truth) in streams.items()}
    return evaluate(streams)


@dataclass(frozen=True)
class _Job:
    root: Path
    options: EvaluateOptions
    warn: Warn

    def by_own_column(self, column: str) -> dict[str, Scored]:
        if column == self.options.column:
            raise ParameterError(f"--labels and --column both name {quoted([column])}")
        scored: dict[str, Scored] = {}
        for file in self._files():
            table = self._read(file, column)
            with naming(str(file)):
                scored |= self._flagged(file, table, table.flags(1, column))
        return scored

    def by_label_files(self, labels: Path) -> dict[str, Scored]:
        label_files = self._label_files(labels)
        excluded = {file.resolve() for file in label_files.values()}
        files = {self._name(file): file for file in self._files(excluded)}
        pairs = self._pair({name: _address(file) for name, file in files.items()}, label_files, labels)
        scored: dict[str, Scored] = {}
        for name, label_name in pairs.items():
            table = self._read(files[name])
            scored |= self._flagged(files[name], table, self._flags_for(table, label_files[label_name]))
        return scored

    def by_entries(self, labels: Path) -> dict[str, Scored]:
        entries, files = read_entries(labels), self._files({labels.resolve()})
        if not self.options.keys:  # Files that no label names need not even be results.
            wanted = self._pair({self._name(file): _address(file) for file in files}, entries, labels)
            files = [file for file in files if self._name(file) in wanted]
        streams = {stream.name: stream for file in files for stream in self._streams(file, self._read(file))}
        pairs = self._pair({name: stream.address for name, stream in streams.items()}, entries, labels)
        scored = {}
        for name, entry in pairs.items():
            scores, times = streams[name].scores, streams[name].times
            with naming(f"{labels}: {quoted([entry])}"):
                scored[name] = scores, labels_from_entry(entries[entry], len(scores), times)
        return scored

    def _files(self, excluded: Iterable[Path] = ()) -> list[Path]:
        if not self.root.exists():
            raise InputError(f"{self.root}: there is no such file or folder")
        if not self.root.is_dir():
            return [self.root]
        labels = set(excluded)
        files = [file for file in list_tables(self.root) if file.resolve() not in labels]
        if not files:
            raise InputError(f"{self.root}: holds no result files")
        return files

    def _name(self, file: Path) -> str:
        return file.relative_to(self.root).as_posix() if self.root.is_dir() else file.name

    def _read(self, file: Path, label: str | None = None) -> WholeTable:
        options = self.options
        columns = [options.column] if label is None else [options.column, label]
        table = read_columns(file, columns, options.time, options.keys, self.warn)
        if not options.keys and (found := [key for key in table.layout.keys if key not in _RESULT_COLUMNS]):
            keys = " ".join(f"--key {quoted([key])}" for key in found)
            self.warn(f"{file}: scored as one stream, but it seems to hold several; pass {keys}")
        return table

    def _streams(self, file: Path, table: WholeTable) -> Iterator[_Stream]:
        groups = table.groups() if self.options.keys else {(): np.arange(len(table.lines))}
        for key, rows in groups.items():
            name = "/".join(key if key and not self.root.is_dir() else (self._name(file), *key))
            times = None if table.times is None else table.times[rows]
            yield _Stream(name, "/".join((_address(file), *key)), table.columns[0][rows], times, rows)

    def _flagged(self, file: Path, table: WholeTable, flags: NDArray[np.bool_]) -> dict[str, Scored]:
        widen = not self.options.exact_windows
        return {
            stream.name: (stream.scores, Labels.from_flags(flags[stream.rows], widen=widen))
            for stream in self._streams(file, table)
        }

    def _label_files(self, labels: Path) -> dict[str, Path]:
        """Return label files by the name of the results that they are for."""
        if not labels.is_dir():
            return {_unmarked(labels.name): labels}
        files = list_tables(labels)
        marked = [file for file in files if _LABEL_MARK.search(without_extensions(file.name))]
        if not files or (not marked and self.root.exists() and labels.samefile(self.root)):
            raise InputError(f"{labels}: holds no label files; beside a.csv, name its labels a.labels.csv")
        return {_unmarked(file.relative_to(labels).as_posix()): file for file in marked or files}

    def _flags_for(self, results: WholeTable, path: Path) -> NDArray[np.bool_]:
        """Return a label file's flags, which go with the results row by row."""
        column = self.options.label_column or find_label_column(path)
        labels = read_columns(path, [column], time=None, warn=self.warn)
        with naming(str(path)):
            flags = labels.flags(0, column)
            if len(flags) != len(results.lines):
                raise InputError(f"has {len(flags):,} rows, but its results have {len(results.lines):,}")
            if labels.times is None or results.times is None:
                return flags if labels.layout.newest_first == results.layout.newest_first else flags[::-1]
            differing = np.flatnonzero((labels.times < results.times) | (labels.times > results.times))
            if len(differing):
                raise InputError(f"line {labels.lines[differing[0]]}: the time is not that of the result row")
        return flags

    def _pair(self, addresses: Mapping[str, str], names: Iterable[str], labels: Path) -> dict[str, str]:
        """Return the label name for each result. A folder must have a result for every label."""
        listed = list(names)
        pairs = match(addresses, listed)
        if not pairs and len(addresses) == len(listed) == 1:
            return dict(zip(addresses, listed, strict=True))
        if not pairs:
            raise InputError(
                f"{labels}: has no labels for {quoted(addresses, 3)}, only for {quoted(listed, 3)}; "
                "give the results the name that their labels have"
            )
        used = set(pairs.values())
        missing = [name for name in listed if name not in used]
        if missing and (self.root.is_dir() or self.options.keys) and not self.options.partial:
            raise InputError(
                f"{self.root}: has no results for {quoted(missing, 3)}; --partial scores the rest"
            )
        if unlabelled := [name for name in addresses if name not in pairs]:
            self.warn(f"{labels}: has no labels for {quoted(unlabelled, 3)}; left out")
        return pairs


def _address(file: Path) -> str:
    return file.absolute().as_posix()


def _unmarked(name: str) -> str:
    return _LABEL_MARK.sub("", without_extensions(name))
