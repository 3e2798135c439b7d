"""Chat messages that a user wrote, in OpenAI's form."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import JsonValue

from blindcal.judges.templates import PLACEHOLDER, name_in
from blindcal.messages import message

ChatMessage = dict[str, JsonValue]

SYSTEM_ROLES = ("system", "developer")
ROLES = (*SYSTEM_ROLES, "user", "assistant")
IMAGE_PLACEHOLDER = re.compile(rf"(?:data:[\w/+.-]*;base64,)?(?:{PLACEHOLDER.pattern})")

BAD_ROLE = message("chat_role_invalid", "Message {number} needs a role: one of {roles:commas}.")
BAD_CONTENT = message(
    "chat_content_invalid",
    "Message {number} needs a content: text, or a list of text and image_url parts. In YAML, put "
    "quotes around text that starts with a brace.",
)
BAD_IMAGE_PART = message(
    "chat_image_part_invalid",
    "The url of an image_url part in message {number} must be the placeholder of a column that "
    "holds images, such as {example}.",
)
NO_MESSAGE = message("chat_empty", "Give at least one message.")


class InlineImage(NamedTuple):
    media_type: str
    base64: str


def checked(messages: list[ChatMessage]) -> list[ChatMessage]:
    for number, each in enumerate(messages, 1):
        if each.get("role") not in ROLES:
            raise ValueError(BAD_ROLE(number=number, roles=list(ROLES)))
        if not (parts := _parts(each)) or not all(map(_is_a_part, parts)):
            raise ValueError(BAD_CONTENT(number=number))
        if not all(map(IMAGE_PLACEHOLDER.fullmatch, _image_addresses(each))):
            raise ValueError(BAD_IMAGE_PART(number=number, example="{photo}"))
    if not messages:
        raise ValueError(NO_MESSAGE)
    return messages


def texts_of(messages: Sequence[ChatMessage]) -> list[str]:
    return [piece for piece in pieces_of(messages) if isinstance(piece, str)]


def pieces_of(messages: Sequence[ChatMessage]) -> list[str | InlineImage]:
    """Their texts and images, in order."""
    return [piece_in(part) for each in messages for part in _parts(each)]


def piece_in(part: Any) -> str | InlineImage:
    if (address := image_address_in(part)) is None:
        return str(part["text"])
    media_type, _, data = address.removeprefix("data:").partition(";base64,")
    return InlineImage(media_type, data)


def image_address_in(part: Any) -> str | None:
    """None for any other part than an `image_url`."""
    given = part.get("image_url") if part.get("type") == "image_url" else None
    address = given.get("url") if isinstance(given, dict) else given
    return address if isinstance(address, str) else None


def names_in_image_parts(messages: Sequence[ChatMessage]) -> list[str]:
    addresses = (address for each in messages for address in _image_addresses(each))
    return [name_in(found) for found in map(IMAGE_PLACEHOLDER.fullmatch, addresses) if found]


def system_apart(messages: Sequence[ChatMessage]) -> tuple[list[ChatMessage], list[ChatMessage]]:
    """The system messages and the turns, for a provider that takes them in different places."""
    system = [each for each in messages if each["role"] in SYSTEM_ROLES]
    return system, [each for each in messages if each["role"] not in SYSTEM_ROLES]


def _parts(chat_message: ChatMessage) -> list[Any]:
    content = chat_message.get("content")
    return content if isinstance(content, list) else [{"text": content}]


def _is_a_part(part: object) -> bool:
    return isinstance(part, dict) and (
        isinstance(part.get("text"), str) or image_address_in(part) is not None
    )


def _image_addresses(chat_message: ChatMessage) -> list[str]:
    return [each for each in map(image_address_in, _parts(chat_message)) if each is not None]
