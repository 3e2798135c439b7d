"""Reads an image for one call, in a form that its receiver takes."""

import base64
import threading
from collections.abc import Callable, Sequence

from blindcal.errors import BlindcalError
from blindcal.items.images import Image, ReadImage
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.images.sizes import JPEG, MAX_BYTES, MAX_BYTES_OF_A_CALL, PNG
from blindcal.messages import message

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

    def address_of(image: Image) -> str:
        from blindcal.judges.images.pixels import within_limits  # Pillow is slow to load

        room = min(MAX_BYTES, MAX_BYTES_OF_A_CALL // len(images))
        return _address(read, image, lambda file: within_limits(file, image, room))

    return address_of


def for_a_program(read: ReadImage) -> AddressOf:
    def address_of(image: Image) -> str:
        from blindcal.judges.images.pixels import as_upright

        return _address(read, image, lambda file: as_upright(file, image))

    return address_of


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
