"""Small copies of images, for reports."""

import io

from blindcal.files.orientation import upright

SMALL_SIDE = 640


def small_copy(data: bytes) -> bytes:
    """A WebP file that fits a square of `SMALL_SIDE`. It is upright, and has no metadata."""
    from PIL import Image as pillow

    with pillow.open(io.BytesIO(data)) as picture:
        picture.draft(None, (SMALL_SIDE, SMALL_SIDE))
        shown = upright(picture)
    if shown.mode == "I;16":  # converting would turn all but the darkest greys white
        shown = shown.point(lambda grey: grey / 256)
    shown = shown.convert("RGBA" if shown.has_transparency_data else "RGB")
    shown.thumbnail((SMALL_SIDE, SMALL_SIDE))
    shown.save(copy := io.BytesIO(), "WEBP", quality=75)
    return copy.getvalue()
