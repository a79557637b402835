"""Telling the formats apart: by content for a file, and by name within a folder."""

import os
from pathlib import Path

from neocort.core.errors import InputError
from neocort.files.formats.delimited import delimited_source
from neocort.files.formats.influx import influx_source, is_influx
from neocort.files.formats.parquet import parquet_source
from neocort.files.formats.records import document_source, is_document, is_json, json_lines_source
from neocort.files.last_line import LastLine
from neocort.files.text import TextFile
from neocort.tables.messages import OptionNeededError
from neocort.tables.options import ReadOptions
from neocort.tables.source import Source

_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson")
SUFFIXES = (
    *_TEXT_SUFFIXES,
    *(f"{suffix}.gz" for suffix in _TEXT_SUFFIXES),
    ".parquet",
    ".pq",
    ".xlsx",
    ".xlsm",
)
_PROSE = ("readme", "license", "licence", "notice")
_UNREAD = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook; save it as xlsx or CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it first",
    b"\xfd7zXZ": "compressed with xz; unpack it first",
    b"BZh91AY": "compressed with bzip2; unpack it first",
}


def open_file(
    path: Path, options: ReadOptions, known: tuple[str, ...], last_line: LastLine | None
) -> Source | TextFile:
    """The table in a binary file, or else the file as text."""
    if path.exists() and not path.is_file():
        raise OptionNeededError(
            "is not a regular file", "name a file, or '-' to read standard input", "name a file"
        )
    with path.open("rb") as file:
        magic = file.read(8)
    for start, reason in _UNREAD.items():
        if magic.startswith(start):
            raise InputError(f"is {reason}")
    if magic.startswith(b"PAR1") and not magic.decode("latin-1").isprintable():
        return parquet_source(path)
    if magic.startswith(b"PK\x03\x04"):
        from neocort.files.formats.workbook import workbook_source  # Its library is slow to import.

        return workbook_source(path, options.sheet, known)
    return TextFile(path, options.encoding, last_line)


def text_source(
    file: TextFile, options: ReadOptions, known: tuple[str, ...], fields: tuple[str, ...] = ()
) -> Source:
    """The table in a text file.

    `known` are names that a header is expected to hold. Records have the `fields` even if none names them.
    """
    start = next(file.pieces())
    if is_document(start):
        file.take_as_complete()
        return document_source(file.pieces(), fields)
    file.hold_last_line()
    if is_json(start):
        return json_lines_source(file, fields)
    return influx_source(file, start, fields) if is_influx(start) else delimited_source(file, options, known)


def list_tables(folder: str | os.PathLike[str]) -> list[Path]:
    """The table files anywhere below a folder, sorted, without hidden files, lock files and READMEs."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}")

    found = []
    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        found += [Path(parent, name) for name in files if _is_table(name.lower())]
    return sorted(found)


def _is_table(name: str) -> bool:
    prose = name.endswith(".txt") and name.startswith(_PROSE)
    return name.endswith(SUFFIXES) and not name.startswith((".", "~$")) and not prose
