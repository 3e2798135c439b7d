"""Which way is up. Chromium follows the EXIF orientation of a JPEG or PNG, but not WebP."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # Pillow is slow to load
    from PIL.Image import Image as Picture

EXIF_ORIENTATION = 0x0112
TURNS, QUARTER_TURNS = range(2, 9), range(5, 9)


def is_turned(picture: "Picture") -> bool:
    return _orientation(picture) in TURNS


def is_on_its_side(picture: "Picture") -> bool:
    return _orientation(picture) in QUARTER_TURNS


def upright(picture: "Picture") -> "Picture":
    """As a browser shows it. It can be used after its file is closed."""
    from PIL import ImageOps

    picture.load()
    return ImageOps.exif_transpose(picture) if is_turned(picture) else picture


def _orientation(picture: "Picture") -> object:
    is_followed = picture.format in ("JPEG", "MPO", "PNG")
    return picture.getexif().get(EXIF_ORIENTATION) if is_followed else None
