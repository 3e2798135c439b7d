"""What an adapter provides, and what a call can come to."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

from pydantic import Field
from pydantic.dataclasses import dataclass as checked_dataclass

from blindcal.config.judges import JudgeSettings

ModelName = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]
TokenCount = Annotated[int, Field(ge=0, lt=2**31)]


class Finish(StrEnum):
    COMPLETE = "complete"
    TRUNCATED = "truncated"
    REFUSED = "refused"


@checked_dataclass(frozen=True)
class Completion:
    """Checked, so that one odd reply cannot spoil the saving of those around it."""

    text: str
    finish: Finish
    served_model: ModelName | None
    input_tokens: TokenCount | None
    output_tokens: TokenCount | None
    had_schema: bool = True
    """False if the endpoint rejected structured output, and was asked without it."""


@dataclass(frozen=True, slots=True)
class Request:
    """One call, before it is put in a provider's terms."""

    judge: JudgeSettings
    prompt: str
    reply_schema: dict[str, Any] | None
    seed: int | None


class UnfinishedError(Exception):
    """The status was 200, but generation failed. Holds the error, never the model's text."""


class Provider(ABC):
    title: str
    default_base_url: str
    key_variable: str
    other_key_variables: tuple[str, ...] = ()

    @abstractmethod
    def path(self, judge: JudgeSettings) -> str: ...

    @abstractmethod
    def body(self, request: Request) -> dict[str, Any]: ...

    @abstractmethod
    def completion(self, body: Any) -> Completion:
        """Read a successful reply. A body of another shape raises LookupError or TypeError."""

    def headers(self, key: str | None) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def has_cut_the_prompt(self, judge: JudgeSettings, body: Any) -> bool:
        """Whether a successful reply shows that the model read only part of the prompt."""
        return False


def effort(judge: JudgeSettings) -> str | None:
    """The level of reasoning that the judge asks for, if it asks for any."""
    if isinstance(judge.think, bool):
        return "medium" if judge.think else "none"
    return judge.think


def present(**fields: Any) -> dict[str, Any]:
    """Only the fields that are set: some models reject a parameter whatever its value."""
    return {name: value for name, value in fields.items() if value is not None}
