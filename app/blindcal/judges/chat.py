"""Chat messages that a user wrote, in OpenAI's form."""

from collections.abc import Sequence

from pydantic import JsonValue

from blindcal.messages import message

ChatMessage = dict[str, JsonValue]

SYSTEM_ROLES = ("system", "developer")
ROLES = (*SYSTEM_ROLES, "user", "assistant")

BAD_ROLE = message("chat_role_invalid", "Message {number} needs a role: one of {roles:commas}.")
BAD_CONTENT = message(
    "chat_content_invalid",
    "Message {number} needs a content: text, or a list of text parts. In YAML, put quotes "
    "around text that starts with a brace.",
)
NO_MESSAGE = message("chat_empty", "Give at least one message.")


def checked(messages: list[ChatMessage]) -> list[ChatMessage]:
    for number, each in enumerate(messages, 1):
        if each.get("role") not in ROLES:
            raise ValueError(BAD_ROLE(number=number, roles=list(ROLES)))
        if not _texts(each):
            raise ValueError(BAD_CONTENT(number=number))
    if not messages:
        raise ValueError(NO_MESSAGE)
    return messages


def texts_of(messages: Sequence[ChatMessage]) -> list[str]:
    return [text for each in messages for text in _texts(each)]


def system_apart(messages: Sequence[ChatMessage]) -> tuple[list[ChatMessage], list[ChatMessage]]:
    """The system messages and the turns, for a provider that takes them in different places."""
    system = [each for each in messages if each["role"] in SYSTEM_ROLES]
    return system, [each for each in messages if each["role"] not in SYSTEM_ROLES]


def _texts(chat_message: ChatMessage) -> list[str]:
    """Empty unless all of its content is text."""
    content = chat_message.get("content")
    if not isinstance(content, list):
        return [content] if isinstance(content, str) else []
    texts = [part.get("text") if isinstance(part, dict) else None for part in content]
    return list(map(str, texts)) if all(isinstance(text, str) for text in texts) else []
