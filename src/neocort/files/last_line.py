"""The last line of text that may still be being written."""

from collections.abc import Collection
from dataclasses import dataclass, field

from neocort.tables.batch import Batch


@dataclass
class LastLine:
    """Asks a reader to hold back a last line that has no line end, and takes what it finds.

    A held-back line takes no part in the batches or in the choice of columns, and causes no error or warning.
    Only text that can be appended to is held back, so not gzip, a JSON document, Parquet or xlsx.
    """

    earlier: Collection[str] = ()
    """Lines that were held back before. One that is still the last is taken to be complete, and is read."""
    found: set[str] = field(default_factory=set)
    """Those of `earlier` with which a line of the input starts. A stream adds each as its line is read."""
    text: str | None = None
    """The line that is held back."""
    row: Batch | None = None
    """That line as a batch, if it can be read as it stands. It is known once the batches have ended."""

    def look_in(self, lines: str) -> None:
        for start in self.earlier:
            if start not in self.found and (lines.startswith(start) or f"\n{start}" in lines):
                self.found.add(start)

    def holds_back(self, rest: str) -> bool:
        """Take what follows the last line end, and say whether reading must stop before it."""
        self.look_in(rest)
        if rest in self.earlier:
            return False
        self.text = rest if rest.strip() else None
        return True
