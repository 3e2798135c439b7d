"""The part of an item that people and judges are shown."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from blindcal.items.images import Image


@dataclass(frozen=True, slots=True)
class Content:
    text: str
    context: dict[str, str] = field(default_factory=dict)
    responses: tuple[str, ...] = ()
    """For a pair, answers A and B."""
    images: tuple[Image, ...] = ()
    """Those that the texts refer to."""

    def swapped(self) -> Self:
        return replace(self, responses=self.responses[::-1])

    def as_transcript(self) -> Self:
        """With a conversation written out as plain text, so that spans can point into it."""
        turns = conversation(self.text)
        written = "\n\n".join(f"{turn.role}:\n{turn.text}" for turn in turns)
        return replace(self, text=written) if turns else self

    def to_json(self) -> dict[str, object]:
        texts = {"text": self.text, "context": self.context, "responses": self.responses}
        # An item's identity is the hash of this, so one without images must not gain a key.
        return {**texts, "images": self.images} if self.images else {**texts}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        images = tuple(Image(*each) for each in stored.get("images", ()))
        return cls(stored["text"], stored["context"], tuple(stored["responses"]), images)


class Turn(NamedTuple):
    role: str
    text: str


def conversation(text: str) -> list[Turn]:
    """The turns of a JSON list of `{role, content}` messages. Any other text has none.

    Stored spans and requests depend on this exact reading, so it cannot follow `chats.turns_in`.
    """
    if not text.lstrip().startswith("["):
        return []
    try:
        messages = json.loads(text)
    except (ValueError, RecursionError):
        return []
    if not all(isinstance(each, dict) and {"role", "content"} <= set(each) for each in messages):
        return []
    return [Turn(str(message["role"]), _said(message)) for message in messages]


def _said(message: dict[str, object]) -> str:
    """All of a message: tool calls and other parts that are not text are shown as JSON."""
    rest = {key: value for key, value in message.items() if key not in ("role", "content")}
    parts = [part for part in (message["content"], rest or None) if part is not None]
    return "\n".join(
        part if isinstance(part, str) else json.dumps(part, ensure_ascii=False, indent=2)
        for part in parts
    )
