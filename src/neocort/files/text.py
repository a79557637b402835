"""Bytes, gzipped or not, to blocks of whole lines."""

import codecs
import copy
import gzip
import io
import math
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import chardet

from neocort.core.errors import InputError
from neocort.files import limits
from neocort.files.last_line import LastLine
from neocort.tables.messages import OptionNeededError

_ENCODINGS = ["utf-8", "utf-16", "cp1252"]
SAVE_AS_UTF8 = "save it as CSV in UTF-8"
_READ_BYTES = limits.MEBIBYTE
_LAST_CHARACTER = re.compile(rb"[\xc2-\xf4][\x80-\xbf]{0,2}\Z")  # in UTF-8, perhaps cut short


@dataclass(frozen=True)
class Block:
    """Whole lines, each ended by a line feed."""

    text: str
    line: int
    """The number of the first."""
    progress: float = 0.0
    unended: bool = False
    """Whether this is a last line that had no line end, and so may be cut short."""

    def lines(self) -> list[str]:
        return self.text.split("\n")[:-1]

    def after(self, count: int) -> "Block":
        """This block without its first `count` lines."""
        return Block(self.text.split("\n", count)[-1], self.line + count, self.progress, self.unended)


class TextFile:
    """A text file that can be read from its start any number of times, always as far as it went at first."""

    def __init__(self, path: Path, encoding: str | None, last_line: LastLine | None = None) -> None:
        self.held: Block | None = None
        """The last line, if it is held back."""
        self._path = path
        with path.open("rb") as file:
            self._packed = file.read(2) == b"\x1f\x8b"
        self._size = None if self._packed else path.stat().st_size
        if self._packed:  # Damaged or oversized gzip is refused before any work is done on it.
            self._size = sum(len(data) for data, _ in self._read())
        self._given, self._last_line = encoding, last_line
        self._growing = last_line is not None and not self._packed
        self._sample = (
            b"" if encoding else next((data for data, _ in self._read() if not data.isascii()), b"")
        )
        self._encoding = self._find_encoding()
        self._after: list[Block] = []

    def pieces(self) -> Iterator[tuple[str, float]]:
        """The text in pieces that end anywhere, each with the share of the file read so far."""
        return decode(self._read(), self._encoding, "strict", complete=not self._growing)

    def blocks(self) -> Iterator[Block]:
        for block in whole_lines(self.pieces()):
            if not block.unended:
                yield block
            elif not self._growing:
                yield replace(block, unended=False)
        yield from self._after

    def hold_last_line(self) -> None:
        """Do as `LastLine` asks, now that the file is known to have a row on each line."""
        if self._last_line is None:
            return
        for block in whole_lines(self.pieces()):
            if not (block.unended and self._growing):
                self._last_line.look_in(block.text)
            elif self._last_line.holds_back(block.text[:-1]):
                self.held = block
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

    def _read(self) -> Iterator[tuple[bytes, float]]:
        left = math.inf if self._size is None else self._size
        with self._path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if self._packed else file
            try:
                while data := stream.read(int(min(_READ_BYTES, left))):
                    _check_unpacked(stream.tell(), file.tell())
                    left -= len(data)
                    yield data, stream.tell() / (self._size or math.inf)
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


def decode(
    pieces: Iterable[tuple[bytes, float]], encoding: str, errors: str, *, complete: bool = True
) -> Iterator[tuple[str, float]]:
    """Text with line feeds for every kind of line end, and no byte-order marks.

    Text that is not `complete` may end in part of a character, which is dropped.
    """
    characters = codecs.getincrementaldecoder(encoding)(errors)
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    line = 1
    try:
        for data, progress in pieces:
            text = line_ends.decode(characters.decode(data)).replace("\ufeff", "")
            line += text.count("\n")
            yield text, progress
        yield line_ends.decode(characters.decode(b"", final=complete), final=True), 1.0
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise OptionNeededError(
            f"line {line} is not {encoding} text",
            "correct it, or name the file's encoding with --encoding",
            SAVE_AS_UTF8,
        ) from None


def whole_lines(pieces: Iterable[tuple[str, float]]) -> Iterator[Block]:
    """Yield every line as soon as its end has come."""
    line, rest = 1, ""
    for text, progress in pieces:
        first_end = text.find("\n")
        if len(rest) + (len(text) if first_end < 0 else first_end) > limits.LINE_CHARACTERS:
            raise limits.long_line(line)
        end = text.rfind("\n") + 1
        if end:
            yield Block(rest + text[:end], line, progress)
            line, rest = line + text.count("\n"), ""
        rest += text[end:]
    if rest:
        yield Block(rest + "\n", line, 1.0, unended=True)
