"""Bytes, gzipped or not, to whole lines."""

import codecs
import copy
import gzip
import io
import math
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import chardet

from neocort.core.errors import InputError
from neocort.files import limits
from neocort.files.last_line import LastLine
from neocort.tables.messages import OptionNeededError
from neocort.tables.source import Chunk

_ENCODINGS = ["utf-8", "utf-16", "cp1252"]
SAVE_AS_UTF8 = "save it as CSV in UTF-8"
_READ_BYTES = limits.MEBIBYTE
_LAST_CHARACTER = re.compile(rb"[\xc2-\xf4][\x80-\xbf]{0,2}\Z")  # in UTF-8, perhaps cut short

Lines = tuple[int, str]
"""The number of the first line, and the text. A last line without a line end may be cut short."""


class TextFile:
    """A text file that can be read from its start any number of times, always as far as it went at first."""

    def __init__(self, path: Path, encoding: str | None, last_line: LastLine | None = None) -> None:
        self.held: Lines | None = None
        """The last line, if it is held back."""
        self._path = path
        with path.open("rb") as file:
            self._packed = file.read(2) == b"\x1f\x8b"
        self._size = None if self._packed else path.stat().st_size
        if self._packed:  # Damaged or oversized gzip is refused before any work is done on it.
            self._size = sum(map(len, self._read()))
        self._given, self._last_line = encoding, last_line
        self._growing = last_line is not None and not self._packed
        self._sample = b"" if encoding else next((data for data in self._read() if not data.isascii()), b"")
        self._encoding = self._find_encoding()
        self._after: list[Lines] = []

    def pieces(self, data: Iterable[bytes] | None = None) -> Iterator[str]:
        """The text in pieces that end anywhere."""
        return decode(data or self._read(), self._encoding, "strict", complete=not self._growing)

    def lines(self, data: Iterable[bytes] | None = None) -> Iterator[Lines]:
        for line, text in whole_lines(self.pieces(data)):
            if text.endswith("\n") or not self._growing:
                yield line, ended(text)
        yield from self._after

    def chunks(self, parse: Callable[[Iterator[Lines]], Iterator[Chunk]]) -> Iterator[Chunk]:
        """What `parse` makes of the lines, each chunk with the share of the file read so far."""
        done = 0

        def counted() -> Iterator[bytes]:
            nonlocal done
            for data in self._read():
                done += len(data)
                yield data

        return (replace(chunk, progress=done / (self._size or 1)) for chunk in parse(self.lines(counted())))

    def hold_last_line(self) -> None:
        """Do as `LastLine` asks, now that the file is known to have a row on each line."""
        if self._last_line is None:
            return
        for line, text in whole_lines(self.pieces()):
            if text.endswith("\n") or not self._growing:
                self._last_line.look_in(text)
            elif self._last_line.holds_back(text):
                self.held = line, text
            else:
                self.take_as_complete()

    def take_as_complete(self) -> None:
        self._growing = False
        self._encoding = self._find_encoding()

    def with_held_line(self) -> "TextFile":
        """The same text, followed by the line that is held back."""
        whole = copy.copy(self)
        whole._last_line, whole._after = None, [self.held] if self.held else []
        return whole

    def _find_encoding(self) -> str:
        return self._given or find_encoding(self._sample, complete=not self._growing)

    def _read(self) -> Iterator[bytes]:
        left = math.inf if self._size is None else self._size
        with self._path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if self._packed else file
            try:
                while data := stream.read(int(min(_READ_BYTES, left))):
                    _check_unpacked(stream.tell(), file.tell())
                    left -= len(data)
                    yield data
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise InputError(f"the gzip data is cut short or damaged ({error}); copy it again") from None
        if 0 < left < math.inf:
            raise InputError("became shorter while it was being read; run again")


def _check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > max(limits.GZIP_BYTES, limits.GZIP_RATIO * packed):
        raise InputError(
            f"unpacks to over {limits.GZIP_BYTES // limits.MEBIBYTE} MiB and over {limits.GZIP_RATIO} times "
            "its size, which is the limit; if you trust it, unpack it first"
        )


def find_encoding(sample: bytes, *, complete: bool = True) -> str:
    """The encoding of a piece of text. ASCII counts as UTF-8."""
    sample = sample if complete else _LAST_CHARACTER.sub(b"", sample)
    encoding = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise OptionNeededError(
            "is not text in UTF-8, UTF-16 or Windows-1252", "if it is a table, pass --encoding", SAVE_AS_UTF8
        )
    return encoding


def decode(pieces: Iterable[bytes], encoding: str, errors: str, *, complete: bool = True) -> Iterator[str]:
    """Text with line feeds for every kind of line end, and no byte-order marks.

    Text that is not `complete` may end in part of a character, which is dropped.
    """
    characters = codecs.getincrementaldecoder(encoding)(errors)
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    line = 1
    try:
        for data in pieces:
            text = line_ends.decode(characters.decode(data)).replace("\ufeff", "")
            line += text.count("\n")
            yield text
        yield line_ends.decode(characters.decode(b"", final=complete), final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise OptionNeededError(
            f"line {line} is not {encoding} text",
            "correct it, or name the file's encoding with --encoding",
            SAVE_AS_UTF8,
        ) from None


def whole_lines(pieces: Iterable[str]) -> Iterator[Lines]:
    """Yield every line as soon as its end has come."""
    line, rest = 1, ""
    for text in pieces:
        first_end = text.find("\n")
        if len(rest) + (len(text) if first_end < 0 else first_end) > limits.LINE_CHARACTERS:
            raise limits.long_line(line)
        end = text.rfind("\n") + 1
        if end:
            yield line, rest + text[:end]
            line, rest = line + text.count("\n"), ""
        rest += text[end:]
    if rest:
        yield line, rest


def ended(text: str) -> str:
    return text if text.endswith("\n") else text + "\n"


def split_lines(text: str, most: int | None = None) -> list[str]:
    """The lines without their ends. `str.splitlines` would also split at characters that a cell may hold."""
    return ended(text).split("\n", most or -1)[:-1]
