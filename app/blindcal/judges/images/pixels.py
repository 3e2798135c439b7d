"""Turns, shrinks and converts an image."""

import io

from PIL import Image as Pillow

from blindcal.files.orientation import is_turned, upright
from blindcal.items.images import Image
from blindcal.judges.images.sizes import JPEG, MAX_SIDE, PNG

PLAIN_MODES = ("RGB", "L", "P")
JPEG_QUALITY = 90
BACKGROUND = "#c8c8c8"
"""Behind transparent parts, as on the labelling page. Black and white both show on it."""


def as_upright(file: bytes, image: Image) -> tuple[str, bytes]:
    with Pillow.open(io.BytesIO(file)) as picture:
        if not is_turned(picture):
            return image.media_type, file
        turned = upright(picture)
        return _saved(_opaque(turned), JPEG) if image.media_type == JPEG else _saved(turned, PNG)


def within_limits(file: bytes, image: Image, room: int) -> tuple[str, bytes]:
    with Pillow.open(io.BytesIO(file)) as picture:
        fits = len(file) <= room and max(picture.size) <= MAX_SIDE
        if fits and image.media_type in (PNG, JPEG) and _is_plain(picture):
            return image.media_type, file
        picture.draft(None, (MAX_SIDE, MAX_SIDE))
        shown = _opaque(upright(picture))
    media_type, side = JPEG if image.media_type == JPEG else PNG, MAX_SIDE
    while True:
        shown.thumbnail((side, side), Pillow.Resampling.LANCZOS)
        saved = _saved(shown, media_type)
        if len(saved[1]) <= room or side <= 1:
            return saved
        side = max(shown.size) * 3 // 4 if media_type == JPEG else side
        media_type = JPEG


def _is_plain(picture: Pillow.Image) -> bool:
    """Whether every server reads it as a browser does."""
    if is_turned(picture):
        return False
    if picture.mode == "RGBA":  # as most screenshots are, with nothing transparent
        return picture.getchannel("A").getextrema() == (255, 255)
    return picture.mode in PLAIN_MODES and not picture.has_transparency_data


def _opaque(picture: Pillow.Image) -> Pillow.Image:
    """A server that only drops the transparency turns a black drawing all black."""
    if picture.mode.startswith("I"):  # 16 bits, which `convert` would clip and not scale
        picture = picture.point(lambda value: value / 257)
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    layer, page = picture.convert("RGBA"), Pillow.new("RGB", picture.size, BACKGROUND)
    page.paste(layer, mask=layer)
    return page


def _saved(picture: Pillow.Image, media_type: str) -> tuple[str, bytes]:
    file = io.BytesIO()
    picture.save(file, media_type.removeprefix("image/"), quality=JPEG_QUALITY, icc_profile=None)
    return media_type, file.getvalue()
