"""What an adapter provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from blindcal.judges.calls import Completion
from blindcal.judges.chat import ChatMessage

SETTINGS_OBJECTS = ("options", "generationConfig", "output_config", "provider")


@dataclass(frozen=True, slots=True)
class ModelOptions:
    """Those of a judge's settings that reach its provider."""

    model: str
    base_url: str
    structured_output: bool
    temperature: float | None
    max_tokens: int | None
    think: bool | str | None
    num_ctx: int
    extra_body: Mapping[str, object]


@dataclass(frozen=True, slots=True)
class ProviderRequest:
    """One call, before it is put in a provider's terms."""

    options: ModelOptions
    messages: Sequence[ChatMessage]
    reply_schema: Mapping[str, object] | None
    seed: int | None
    is_as_written: bool = False
    """The messages are the user's own, so nothing is added that the protocol does not need."""


class UnfinishedError(Exception):
    """The status was 200, but generation failed. Holds the error, never the model's text."""


class Provider(ABC):
    title: str
    default_base_url: str
    key_variable: str
    other_key_variables: tuple[str, ...] = ()

    @abstractmethod
    def path(self, options: ModelOptions) -> str: ...

    @abstractmethod
    def body(self, request: ProviderRequest) -> dict[str, object]: ...

    @abstractmethod
    def completion(self, body: Any) -> Completion:
        """Read a successful reply. A body of another shape raises LookupError or TypeError."""

    def whole_body(self, request: ProviderRequest) -> dict[str, object]:
        return _merged(self.body(request), request.options.extra_body)

    def headers(self, key: str | None) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def has_cut_the_prompt(self, options: ModelOptions, body: Any) -> bool:
        """Whether a successful reply shows that the model read only part of the prompt."""
        return False


def _merged(ours: Mapping[str, object], extra: Mapping[str, object]) -> dict[str, object]:
    """Some providers keep their settings in an object, which `extra` must not wipe."""
    merged = dict(ours)
    for key, value in extra.items():
        usual = merged.get(key)
        if key in SETTINGS_OBJECTS and isinstance(usual, dict) and isinstance(value, dict):
            value = usual | value
        merged[key] = value
    return merged


def effort(options: ModelOptions) -> str | None:
    """The level of reasoning that the judge asks for, if it asks for any."""
    if isinstance(options.think, bool):
        return "medium" if options.think else "none"
    return options.think


def present(**fields: object) -> dict[str, object]:
    """Only the fields that are set: some models reject a parameter whatever its value."""
    return {name: value for name, value in fields.items() if value is not None}
