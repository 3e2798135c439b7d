"""An item's images. Its texts name each one by its hash, and the bytes are stored apart."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

REFERENCE = re.compile(r"image:[0-9a-f]{64}")

ReadImage = Callable[[str], bytes]
"""Gives the file of the image with that hash."""


class Image(NamedTuple):
    hash: str
    """SHA-256 of the file."""
    media_type: str
    width: int
    height: int

    @property
    def reference(self) -> str:
        """What stands in a text in place of the image's path or data address."""
        return f"image:{self.hash}"


def split_at_images(text: str, images: Iterable[Image]) -> Iterator[str | Image]:
    """The text around the images, and the images, in order. Any other reference is only text."""
    known, start = {image.reference: image for image in images}, 0
    for found in REFERENCE.finditer(text) if known else ():
        if image := known.get(found[0]):
            yield from filter(None, [text[start : found.start()]])
            yield image
            start = found.end()
    yield from filter(None, [text[start:]])
