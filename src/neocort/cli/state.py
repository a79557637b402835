"""`neocort state`: see and prune what `--state` has kept."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from neocort.cli.tables import new_table, show
from neocort.cli.terminal import printable, say
from neocort.core.errors import InputError

state = Typer(no_args_is_help=True, help="See and prune the streams that --state has kept.")

_Folder = Annotated[Path, Argument(metavar="PATH", help="The folder that --state was given.")]
_Keys = Annotated[
    list[str] | None,
    Option("--key", metavar="KEY", help="Only this key: web-1, host=web-1 or web-1,cpu. Repeatable."),
]
_Archived = Annotated[bool, Option("--archived", help="Only the keys that have fallen silent.")]


@state.command("show")
def show_state(folder: _Folder, keys: _Keys = None, archived: _Archived = False) -> None:
    """List each stream with its rows and its last time."""
    from neocort.jobs.state.upkeep import list_streams
    from neocort.tables.messages import counted

    entries = list_streams(folder, keys or (), archived=archived)
    table = new_table("stream", "status", "rows", "last time", figures=False)
    for file, key, silent, rows, last_time in entries:
        name = " ".join(filter(None, [file, *(f"{column}={cell}" for column, cell in key.items())]))
        table.add_row(
            printable(name) or "(no key)", "archived" if silent else "active", f"{rows:,}", last_time
        )
    show(table)
    say(f"{folder}: {counted(len(entries), 'stream')}, {sum(entry.archived for entry in entries):,} archived")


@state.command()
def forget(
    folder: _Folder,
    keys: _Keys = None,
    archived: _Archived = False,
    everything: Annotated[bool, Option("--all", help="Every stream.")] = False,
) -> None:
    """Delete what some streams have learned. They start anew if they come again."""
    from neocort.jobs.state.upkeep import forget_streams, list_streams
    from neocort.tables.messages import counted

    entries = list_streams(folder, keys or (), archived=archived)
    if len(entries) > 1 and not (keys or archived or everything):
        raise InputError(f"{folder}: has {len(entries):,} streams; choose with --key, --archived or --all")
    forget_streams(folder, entries)
    say(f"{folder}: forgot {counted(len(entries), 'stream')}")
