"""Whether some bytes are an image that can be shown and sent. The content decides, not the name."""

import hashlib
import io
import struct
import warnings
from collections.abc import Callable, Hashable

from blindcal.errors import InputError
from blindcal.files.orientation import is_on_its_side
from blindcal.files.table import IMAGE_SIGNATURE
from blindcal.items.images import Image
from blindcal.messages import message

MAX_IMAGE_BYTES = 20 * 2**20
MAX_PIXELS = 25_000_000
MAX_REMEMBERED = 200_000
MEDIA_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "WEBP": "image/webp", "GIF": "image/gif"}
# What Pillow raises depends on the type, and on which byte is wrong.
DAMAGE = (OSError, SyntaxError, ValueError, EOFError, IndexError, TypeError, struct.error)

TOO_MANY_BYTES = message(
    "image_too_large",
    "It has over {limit} MB, which is the limit. Save a smaller copy.",
    limit=MAX_IMAGE_BYTES >> 20,
)
TOO_MANY_PIXELS = message(
    "image_too_many_pixels",
    "It has over {limit:,} pixels, which is the limit. Save a smaller copy.",
    limit=MAX_PIXELS,
)
TOO_MANY_FRAMES = message(
    "image_too_many_frames",
    "Its frames have over {limit:,} pixels together, which is the limit. Save a single frame.",
    limit=MAX_PIXELS,
)
IS_SVG = message("image_is_svg", "It is an SVG file, which can hold scripts. Save it as PNG.")
OTHER_TYPE = message(
    "image_type_unknown", "It is not a PNG, JPEG, WebP or GIF image. Save it as PNG or JPEG."
)
DAMAGED = message("image_damaged", "It is damaged or cut short. Save or copy it again.")

_checked: dict[Hashable, Image] = {}
"""The wizard reads the same zip at each step, and decoding is the slow part."""


def checked_once(key: Hashable, read: Callable[[], bytes]) -> Image:
    """Without a key, it is checked each time."""
    if key is None:
        return checked(read())
    if len(_checked) > MAX_REMEMBERED:
        _checked.clear()
    return _checked.get(key) or _checked.setdefault(key, checked(read()))


def checked(data: bytes) -> Image:
    if len(data) > MAX_IMAGE_BYTES:
        raise InputError(TOO_MANY_BYTES)
    if not IMAGE_SIGNATURE.match(data):
        raise InputError(IS_SVG if b"<svg" in data[:4096].lower() else OTHER_TYPE)
    return Image(hashlib.sha256(data).hexdigest(), *_decoded(data))


def _decoded(data: bytes) -> tuple[str, int, int]:
    """The media type, and the size as a browser shows it."""
    from PIL import Image as pillow

    try:
        with warnings.catch_warnings(action="ignore"):
            with pillow.open(io.BytesIO(data), formats=list(MEDIA_TYPES)) as picture:
                width, height = picture.size
                if width * height > MAX_PIXELS:
                    raise InputError(TOO_MANY_PIXELS)
                picture.verify()
            with pillow.open(io.BytesIO(data), formats=list(MEDIA_TYPES)) as picture:
                # A camera's JPEG can have further pictures, which no browser shows.
                is_photo = picture.format == "MPO"
                frames = 1 if is_photo else getattr(picture, "n_frames", 1)
                picture.draft(None, (1, 1))
                for frame in range(frames):
                    picture.seek(frame)
                    if picture.width * picture.height * frames > MAX_PIXELS:
                        raise InputError(TOO_MANY_FRAMES)
                    picture.load()
                if is_on_its_side(picture):
                    width, height = height, width
                return MEDIA_TYPES["JPEG" if is_photo else str(picture.format)], width, height
    except pillow.DecompressionBombError:
        raise InputError(TOO_MANY_PIXELS) from None
    except DAMAGE:
        raise InputError(DAMAGED) from None
