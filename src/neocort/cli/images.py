"""`neocort images`: learn classes from folders of images, and name new ones."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from neocort.cli.terminal import open_terminal
from neocort.core.errors import InputError

images = Typer(no_args_is_help=True, help="Learn classes from folders of images, and name new ones.")

_FOLDER = Argument(metavar="FOLDER", help="A folder with one subfolder of images for each class.")
_FRAMING = Option(help="Look at the ink, centred and scaled; or at the whole canvas or photo.")
_FILES = Argument(metavar="FILE...", help="Images, or folders of them.")
_OUTPUT = Option("-o", "--output", metavar="OUT", help="A CSV, TSV, JSON Lines or Parquet file to write.")


@images.command()
def train(
    folder: Annotated[Path, _FOLDER],
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model file to write.")],
    framing: Annotated[Literal["auto", "ink", "canvas", "photo"], _FRAMING] = "auto",
    seed: Annotated[int, Option(metavar="N", help="The same seed and images give the same model.")] = 0,
) -> None:
    """Learn the classes from PNG or JPEG files of any size, dark on light or light on dark."""
    from neocort.jobs import images as job
    from neocort.zeta import ImageClassifier

    with open_terminal() as terminal:
        job.train(folder, output, ImageClassifier(seed, framing), terminal)


@images.command()
def classify(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file that 'train' wrote.")],
    files: Annotated[list[Path], _FILES],
    output: Annotated[Path | None, _OUTPUT] = None,
    every_class: Annotated[bool, Option("--all", help="Add a column for each class's probability.")] = False,
) -> None:
    """Print each image's class, its probability, and from 0 to 1 how familiar the image is."""
    from neocort.jobs import images as job
    from neocort.tables.messages import counted

    output = None if output == Path("-") else output
    with open_terminal(output is None and sys.stdout.isatty()) as terminal:
        unread = job.classify(model, files, output, every_class, terminal)
    if unread:
        raise InputError(f"{counted(unread, 'image')} could not be read")
