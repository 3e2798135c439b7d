"""Pictures of one colour, for calls that must not show a real item."""

import hashlib
import io
from functools import cache

from blindcal.items.images import Image

SIDE = 512
COLOURS = ("purple", "orange")


def made_up_image(colour: str) -> Image:
    return Image(hashlib.sha256(_file(colour)).hexdigest(), "image/png", SIDE, SIDE)


def read_made_up(image_hash: str) -> bytes:
    return next(_file(colour) for colour in COLOURS if made_up_image(colour).hash == image_hash)


@cache
def _file(colour: str) -> bytes:
    from PIL import Image as Pillow

    file = io.BytesIO()
    Pillow.new("RGB", (SIDE, SIDE), colour).save(file, "png")
    return file.getvalue()
