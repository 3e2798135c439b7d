"""Reads an image for one call, in a form that its receiver takes."""

import base64
import io
import threading
from collections.abc import Callable, Sequence

from PIL import Image as Pillow

from blindcal.errors import BlindcalError
from blindcal.files.orientation import is_turned, upright
from blindcal.items.images import Image, ReadImage
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.images.sizes import MAX_BYTES, MAX_BYTES_OF_A_CALL, MAX_SIDE
from blindcal.messages import message

PNG, JPEG = "image/png", "image/jpeg"
PLAIN_MODES = ("RGB", "L", "P")
JPEG_QUALITY = 90
BACKGROUND = "#c8c8c8"
"""Behind transparent parts, as on the labelling page. Black and white both show on it."""

_DECODING = threading.Semaphore(2)
"""A decoded photo is far larger than its file, so calls take turns."""

AddressOf = Callable[[Image], str]
"""Gives an image as a data address."""

UNREADABLE = message(
    "fault_image_unreadable", "An item's image could not be read, so no call was made. {cause}"
)
NOT_AT_HAND = message("image_not_at_hand", "The image is not among the study's files.")


def no_images(image_hash: str) -> bytes:
    raise BlindcalError(NOT_AT_HAND)


def for_a_model(read: ReadImage, images: Sequence[Image]) -> AddressOf:
    """The same for every provider, so that judges are compared on the same picture."""
    room = min(MAX_BYTES, MAX_BYTES_OF_A_CALL // max(len(images), 1))
    return lambda image: _address(read, image, lambda file: _within_limits(file, image, room))


def for_a_program(read: ReadImage) -> AddressOf:
    return lambda image: _address(read, image, lambda file: _upright(file, image))


def abbreviated(image: Image) -> str:
    """For a request that is shown, and not sent."""
    media_type = JPEG if image.media_type == JPEG else PNG
    return f"data:{media_type};base64,({image.width}×{image.height} image {image.hash[:8]})"


def _address(read: ReadImage, image: Image, prepare: Callable[[bytes], tuple[str, bytes]]) -> str:
    with _DECODING:
        try:
            media_type, file = prepare(read(image.hash))
        except BlindcalError as error:
            raise CallError(Remedy.PAUSE_JUDGE, UNREADABLE(cause=error.message)) from None
        except OSError as error:
            raise CallError(Remedy.GIVE_UP, UNREADABLE(cause=str(error))) from None
    return f"data:{media_type};base64,{base64.b64encode(file).decode()}"


def _upright(file: bytes, image: Image) -> tuple[str, bytes]:
    with Pillow.open(io.BytesIO(file)) as picture:
        if not is_turned(picture):
            return image.media_type, file
        turned = upright(picture)
        return _saved(_opaque(turned), JPEG) if image.media_type == JPEG else _saved(turned, PNG)


def _within_limits(file: bytes, image: Image, room: int) -> tuple[str, bytes]:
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
