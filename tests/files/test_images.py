import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from neocort import InputError
from neocort.files import list_images, read_image
from neocort.zeta import line_drawings
from neocort.zeta.classifier.retina import sketch

INK = line_drawings(each=1, size=48)[0][8, :, :44]
PAPER = Image.fromarray(255 - INK)


def turned(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    PAPER.rotate(90, expand=True).save(path, quality=95, exif=exif)


def transparent(shade):
    return lambda path: Image.fromarray(np.dstack([np.full_like(INK, shade), INK])).save(path)


WAYS = {
    "palette.png": lambda path: PAPER.convert("RGB").quantize(4).save(path),
    "clear palette.gif": lambda path: PAPER.save(path, transparency=255),
    "one bit.bmp": lambda path: PAPER.convert("1").save(path),
    "deep.png": lambda path: Image.fromarray(INK.astype(np.uint16) * 100 + 3000).save(path),
    "floats.tif": lambda path: Image.fromarray(INK.astype(np.float32) / 255).save(path),
    "print.JPG": lambda path: PAPER.convert("CMYK").save(path, quality=95),
    "phone.jpeg": turned,
    "black on clear.png": transparent(0),
    "white on clear.png": transparent(255),
    "misnamed.png": lambda path: PAPER.save(path, "WEBP", lossless=True),
}


@pytest.mark.parametrize("name", WAYS)
def test_every_way_of_saving_gives_the_same_ink(name, tmp_path):
    WAYS[name](tmp_path / name)
    assert np.abs(sketch(read_image(tmp_path / name), name).ink - INK / 255).max() < 0.1


@pytest.mark.parametrize("side", [8001, 10_000, 100_000])
def test_an_image_over_the_limit_is_refused_from_its_header_alone(side, tmp_path):
    PAPER.save(path := tmp_path / "vast.png")
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(InputError, match=r"vast\.png: has over 64,000,000 pixels"):
        read_image(path)


def test_an_unreadable_image_is_named(tmp_path):
    PAPER.save(tmp_path / "cut.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:70])
    (tmp_path / "text.jpg").write_text("no image")
    for name in ("cut.png", "text.jpg", "absent.png"):
        with pytest.raises(InputError, match=name):
            read_image(tmp_path / name)


def test_listing_goes_deep_and_leaves_out_hidden_files(tmp_path):
    for name in (
        "a.PNG",
        "deep/b.jpeg",
        "notes.txt",
        "._a.PNG",
        ".cache/c.png",
        "__MACOSX/d.png",
        "Thumbs.db",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list_images(tmp_path) == ([tmp_path / "a.PNG", tmp_path / "deep/b.jpeg"], [tmp_path / "notes.txt"])
