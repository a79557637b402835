"""Training an image classifier on folders, and classifying files with it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from neocort.core.errors import InputError
from neocort.core.model import load
from neocort.files import list_images, open_writer, read_image
from neocort.files.images import is_hidden
from neocort.jobs.job import Console
from neocort.tables.messages import counted
from neocort.zeta import ImageClassifier
from neocort.zeta.classifier.retina import Sketch, sketch

_FILES_AT_ONCE = 512


def train(folder: Path, output: Path, untrained: ImageClassifier, console: Console) -> None:
    """Learn a class from each subfolder's images, and save the model. Unreadable ones are named."""
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder; name one that has a subfolder of images for each class")
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"{output}: cannot be written; name a file in a folder that exists")
    labels = _labelled(folder, console)
    _spare(list(labels), output)
    drawn = dict(_read(list(labels), console))
    if lost := sorted(set(labels.values()) - {labels[path] for path in drawn}):
        raise InputError(
            f"{folder / lost[0]}: none of its images can be read; mend them or remove the folder"
        )
    classifier = untrained.fit(list(drawn.values()), [labels[path] for path in drawn])
    classifier.save(output)
    unread = f"; {counted(len(labels) - len(drawn), 'unreadable image')} left out" * (
        len(drawn) < len(labels)
    )
    console.say(f"{output}: learned {len(classifier.classes):,} classes from {len(drawn):,} images{unread}")


def _labelled(folder: Path, console: Console) -> dict[Path, str]:
    """Each image's class, which is the name of the subfolder that it lies below."""
    labels: dict[Path, str] = {}
    passed = 0
    for entry in sorted(path for path in folder.iterdir() if not is_hidden(path)):
        images, others = list_images(entry) if entry.is_dir() else ([], [entry])
        labels |= dict.fromkeys(images, _text(entry.name))
        passed += len(others)
        if entry.is_dir() and not images:
            console.say(f"{entry}: holds no images, so it is no class")
    if passed:
        console.say(
            f"{folder}: passed over {counted(passed, 'other file')}: only images in subfolders are read"
        )
    if len(classes := sorted(set(labels.values()))) < 2:
        found = f"only one class, {classes[0]!r}" if classes else "no class"
        raise InputError(
            f"{folder}: has {found}; at least two classes are needed, each a subfolder of images"
        )
    return labels


def classify(
    model: Path, sources: Sequence[Path], output: Path | None, every_class: bool, console: Console
) -> int:
    """Write a row for each image among some files and folders. Returns how many could not be read."""
    classifier = load(model)
    if not isinstance(classifier, ImageClassifier) or not len(classifier.classes):
        raise InputError(f"{model}: holds no trained image classifier; make one with 'neocort images train'")
    paths = [path for source in sources for path in _images(source, console)]
    _spare([model, *paths], output)
    unread, names = len(paths), [f"probability_{label}" for label in classifier.classes.tolist()]
    with open_writer(output) as writer:
        for first in range(0, len(paths), _FILES_AT_ONCE):
            read = list(_read(paths, console, slice(first, first + _FILES_AT_ONCE)))
            verdicts = classifier.classify([drawn for _, drawn in read])
            chances, unread = verdicts.probabilities.round(4), unread - len(read)
            columns = {
                "file": np.array([_text(str(path)) for path, _ in read], str),
                "class": verdicts.labels,
                "probability": chances.max(axis=1),
                "familiarity": verdicts.familiarity.round(3),
            }
            writer.write_frame(
                pl.DataFrame(columns | dict(zip(names, chances.T, strict=True) if every_class else ()))
            )
    return unread


def _spare(inputs: list[Path], output: Path | None) -> None:
    """Refuse an output that is one of the inputs, under any name."""
    if output and output.exists() and any(path.exists() and path.samefile(output) for path in inputs):
        raise InputError(f"{output}: is the input, which would be lost; name another file with -o")


def _images(source: Path, console: Console) -> list[Path]:
    if not source.is_dir():
        return [source]
    images, others = list_images(source)
    if not images:
        raise InputError(f"{source}: holds no images")
    if others:
        console.say(f"{source}: passed over {counted(len(others), 'other file')}")
    return images


def _read(paths: list[Path], console: Console, part: slice = slice(None)) -> Iterator[tuple[Path, Sketch]]:
    """The sketches of those that can be read. Only these are kept, so large images take little memory."""
    for place in range(len(paths))[part]:
        path = paths[place]
        try:
            yield path, sketch(read_image(path), str(path))
        except InputError as error:
            console.say(str(error))
        console.progress((place + 1) / len(paths))


def _text(name: str) -> str:
    """A file's name as valid Unicode, even if its bytes are not."""
    return name.encode(errors="backslashreplace").decode()
