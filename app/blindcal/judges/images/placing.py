"""Puts each image where a request refers to it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import JsonValue

from blindcal.items.images import Image, split_at_images
from blindcal.items.literals import with_strings
from blindcal.judges.chat import ChatMessage, image_address_in
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.images.files import AddressOf
from blindcal.messages import Message, message

TYPED_PREFIX = re.compile(r"data:[\w/+.-]{0,40};base64,\Z")
"""As in `data:image/png;base64,{photo}`. The image brings its own."""

OUTSIDE_USER_MESSAGE = message(
    "fault_image_outside_user_message",
    "Providers take images only in a user message, but {setting.messages} puts an item's image in "
    "a message with the role {role}. Move that column's placeholder to a user message.",
)
NOT_AN_IMAGE = message(
    "fault_image_part_without_image",
    "An image_url part of {setting.messages} names a column that holds no image in this item. "
    "Show that column to people, with {setting.context_keys}, and fill it with paths or data "
    "addresses. Web addresses are not fetched.",
)


def in_json(value: JsonValue, images: Sequence[Image], address_of: AddressOf) -> JsonValue:
    """A copy with a data address in place of each reference."""

    def placed(text: str) -> str:
        pieces = _pieces(text, images)
        return "".join(each if isinstance(each, str) else address_of(each) for each in pieces)

    return with_strings(value, placed)


def in_messages(
    messages: Sequence[ChatMessage], images: Sequence[Image], address_of: AddressOf
) -> list[ChatMessage]:
    """With an `image_url` part in place of each reference. Other messages stay as they are."""
    placed = []
    for each in messages:
        content: Any = each["content"]
        if isinstance(content, str) and not _has_image(content, images):
            placed.append(each)
            continue
        typed = [{"type": "text", "text": content}] if isinstance(content, str) else content
        parts = [new for part in typed for new in _placed(part, images, address_of)]
        placed.append(each | {"content": parts or ""})
    return placed


def problem_in(messages: Sequence[ChatMessage], images: Sequence[Image]) -> Message | None:
    """Why these filled-in messages cannot be sent with their images."""
    for each in messages:
        content: Any = each["content"]
        for part in [{"text": content}] if isinstance(content, str) else content:
            address = image_address_in(part)
            if _has_image(part["text"] if address is None else address, images):
                if each["role"] != "user":
                    return OUTSIDE_USER_MESSAGE(role=each["role"])
            elif address and _has_words(TYPED_PREFIX.sub("", address)):
                return NOT_AN_IMAGE
    return None


def check(messages: Sequence[ChatMessage], images: Sequence[Image]) -> None:
    if problem := problem_in(messages, images):
        raise CallError(Remedy.GIVE_UP if problem == NOT_AN_IMAGE else Remedy.PAUSE_JUDGE, problem)


def _placed(part: Any, images: Sequence[Image], address_of: AddressOf) -> Iterator[JsonValue]:
    address = image_address_in(part)
    if address is None and not _has_image(part["text"], images):
        yield part
        return
    options = part["image_url"] if isinstance(part.get("image_url"), dict) else {}
    for piece in _pieces(part["text"] if address is None else address, images):
        if isinstance(piece, Image):
            yield {"type": "image_url", "image_url": options | {"url": address_of(piece)}}
        elif address is None and piece.strip():  # Anthropic refuses a blank part
            yield part | {"text": piece}
        elif address and _has_words(piece := TYPED_PREFIX.sub("", piece)):
            yield {"type": "text", "text": piece}


def _pieces(text: str, images: Sequence[Image]) -> Iterator[str | Image]:
    pieces = list(split_at_images(text, images))
    for piece, following in zip(pieces, [*pieces[1:], None], strict=False):
        is_before_image = isinstance(piece, str) and following is not None
        yield TYPED_PREFIX.sub("", str(piece)) if is_before_image else piece


def _has_image(text: str, images: Sequence[Image]) -> bool:
    return any(image.reference in text for image in images)


def _has_words(text: str) -> bool:
    """The brackets, quotes and commas of a list of images are none."""
    return bool(text.strip('[]", \t\r\n'))
