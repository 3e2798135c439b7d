"""What an adapter provides, and what a call can come to."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from app.config.judges import JudgeSettings


class Finish(StrEnum):
    COMPLETE = "complete"
    TRUNCATED = "truncated"
    REFUSED = "refused"


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    finish: Finish
    served_model: str | None
    input_tokens: int | None
    output_tokens: int | None


@dataclass(frozen=True, slots=True)
class Request:
    """One call, before it is put in a provider's terms."""

    judge: JudgeSettings
    prompt: str
    reply_schema: dict[str, Any] | None
    seed: int | None


class Provider(ABC):
    title: str
    default_base_url: str
    key_variable: str

    @abstractmethod
    def path(self, judge: JudgeSettings) -> str: ...

    @abstractmethod
    def body(self, request: Request) -> dict[str, Any]: ...

    @abstractmethod
    def completion(self, body: Any) -> Completion:
        """Read a successful reply. A body of another shape raises LookupError or TypeError."""

    def headers(self, key: str | None) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}


def present(**fields: Any) -> dict[str, Any]:
    """Only the fields that are set: some models reject a parameter whatever its value."""
    return {name: value for name, value in fields.items() if value is not None}
