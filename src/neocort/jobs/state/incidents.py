"""A state's incidents. They are committed with the rows that showed them, even if no table is asked for."""

from collections.abc import Iterable, Iterator

from neocort.jobs.detection.incidents import Record
from neocort.jobs.job import Key
from neocort.jobs.state.ledger import Ledger
from neocort.jobs.state.watermarks import Watermarks

_KINDS = ("incident", "ongoing")


class Records:
    """The records of a state's incidents. Those that go on are kept apart, since every run needs them."""

    def __init__(self, ledger: Ledger, marks: Watermarks) -> None:
        self._ledger, self._marks = ledger, marks

    def keep(self, stream: int, records: Iterable[Record]) -> None:
        """Make new or revised records part of the next commit."""
        for record in records:
            for kind, held in zip(_KINDS, (not record.ongoing, record.ongoing), strict=True):
                self._ledger.put(kind, [stream, *record.identity], vars(record) if held else None)

    def read(self, *, only_ongoing: bool = False) -> Iterator[tuple[Key, Record]]:
        """Each record, with its stream's key."""
        facts = [fact for kind in _KINDS[only_ongoing:] for fact in self._ledger.read_all(kind)]
        marks = self._marks.archived() | self._marks.active if facts else {}
        keys = {mark.number: key for key, mark in marks.items()}
        return ((keys[stream], Record(**record)) for (stream, *_), record in facts)

    def forget(self, stream: int) -> None:
        """Delete a stream's records."""
        for kind in _KINDS:
            self._ledger.execute("DELETE FROM facts WHERE kind = ? AND key GLOB ?", kind, f"[[]{stream},*")
