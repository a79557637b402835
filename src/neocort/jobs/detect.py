"""Detection from file to file."""

from collections.abc import Callable
from pathlib import Path

from neocort.core.errors import InputError
from neocort.files import ReadOptions, check_output, list_tables, open_table, open_writer, output_name
from neocort.streams import Detector


def detect(
    source: Path, output: Path | None, reading: ReadOptions, sensitivity: float, say: Callable[[str], None]
) -> None:
    """Score every row of a file, or of each file of a folder."""
    if source.is_dir():
        if output is None:
            raise InputError(f"{source} is a folder: name a folder for its results with -o")
        for path in list_tables(source):
            target = output / output_name(path.relative_to(source))
            target.parent.mkdir(parents=True, exist_ok=True)
            detect(path, target, reading, sensitivity, say)
        return
    if output is not None:
        check_output(output, source)
    table = open_table(source, reading, say)
    say(f"{source}: {table.layout.description}")
    if table.layout.keys:
        raise InputError(f"{source}: holds several series; split it by {', '.join(table.layout.keys)}")
    detector = Detector(fields=table.layout.values, sensitivity=sensitivity)
    with open_writer(output, newest_first=table.layout.newest_first) as writer:
        for batch in table.batches():
            writer.write(batch, detector.run(batch.values, batch.times).columns())
