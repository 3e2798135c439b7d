"""The part of an item that people and judges are shown."""

from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True, slots=True)
class Content:
    text: str
    context: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text, "context": self.context}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(stored["text"], stored["context"])
