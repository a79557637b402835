"""Reading images as people save them, and finding them in folders."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.errors import InputError

MOST_PIXELS = 64_000_000

_FORMATS = {
    "PNG": (".png",),
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
    "PPM": (".pbm", ".pgm", ".ppm"),
}
_ENOUGH = (1024, 1024)  # a larger JPEG is decoded at a half, a quarter or an eighth of its size


def read_image(path: str | os.PathLike[str]) -> NDArray[Any]:
    """An image's pixels the right way up: grey, or RGBA if it has transparency. Of several frames, the first.

    Raises:
        InputError: It is damaged, of another format, or over the limit, which is checked before decoding.
    """
    from PIL import Image, ImageOps, UnidentifiedImageError

    if not Path(path).is_file():
        raise InputError(
            f"{path}: {'is not a regular file' if Path(path).exists() else 'there is no such file'}"
        )
    try:
        # Given a path, Pillow maps an uncompressed file into memory, with a rotated image's sides swapped.
        with (
            warnings.catch_warnings(action="ignore"),
            Path(path).open("rb") as file,
            Image.open(file, formats=list(_FORMATS)) as image,
        ):
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            image.draft("L", _ENOUGH)
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode[0] in "IF":  # 16 or 32 bits, which converting would clip
                return np.asarray(image)
            return np.asarray(image.convert("RGBA" if image.has_transparency_data else "L"))
    except Image.DecompressionBombError:
        problem = f"has over {MOST_PIXELS:,} pixels, which is the limit; shrink it"
    except UnidentifiedImageError:
        problem = "is not a readable image; save it as PNG or JPEG"
    except Exception as error:  # damage surfaces from Pillow's decoders as many unrelated types
        problem = f"cannot be read: {getattr(error, 'strerror', None) or error}"
    raise InputError(f"{path}: {problem}")


def list_images(folder: str | os.PathLike[str]) -> tuple[list[Path], list[Path]]:
    """The images below a folder, known by their extensions, and the other files. Hidden ones are left out."""
    suffixes = {suffix for each in _FORMATS.values() for suffix in each}
    images: list[Path] = []
    others: list[Path] = []
    for path in sorted(_visible_files(Path(folder))):
        (images if path.suffix.lower() in suffixes else others).append(path)
    return images, others


def _visible_files(folder: Path) -> Iterator[Path]:
    """Links to folders are not followed, since they may lead in a circle."""
    for path in folder.iterdir():
        if not is_hidden(path):
            yield from _visible_files(path) if path.is_dir() and not path.is_symlink() else [path]


def is_hidden(path: Path) -> bool:
    """Whether a system made this file or folder for its own use."""
    return path.name.startswith(".") or path.name.lower() in (
        "__macosx",
        "thumbs.db",
        "desktop.ini",
        "@eadir",
    )
