"""What an adapter provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from blindcal.judges.calls import Completion, Finish
from blindcal.judges.chat import ChatMessage, InlineImage, pieces_of
from blindcal.judges.faults import CallError, Fallback
from blindcal.judges.remote import bearer

SETTINGS_OBJECTS = ("options", "generationConfig", "output_config", "provider")
MOST_LOGPROBS = 20
FEWER_LOGPROBS = 5
THINKING_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384}
LARGEST_THINKING_BUDGET = 24576

# One list for all providers, as gateways pass on the word of the model behind them.
TRUNCATIONS = (
    "length",
    "max_tokens",
    "model_length",
    "model_context_window_exceeded",
    "continuation",
)
REFUSALS = (
    "content_filter",
    "refusal",
    "sensitive",
    "safety",
    "recitation",
    "blocklist",
    "prohibited_content",
    "spii",
    "language",
    "escalation",
    "model_armor",
)
FAILURES = (
    "error",
    "network_error",
    "insufficient_system_resource",
    "abort",
    "schema_enforcement_failed",
    "other",
    "malformed_response",
    "malformed_function_call",
    "pup_limited_disabled",
)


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
    wants_logprobs: bool = False


@dataclass(frozen=True, slots=True)
class ProviderRequest:
    """One call, before it is put in a provider's terms."""

    options: ModelOptions
    messages: Sequence[ChatMessage]
    reply_schema: Mapping[str, object] | None
    seed: int | None
    is_as_written: bool = False
    """The messages are the user's own, so nothing is added that the protocol does not need."""
    fallbacks: frozenset[Fallback] = frozenset()

    @property
    def has_images(self) -> bool:
        return any(isinstance(piece, InlineImage) for piece in pieces_of(self.messages))

    @property
    def top_logprobs(self) -> int | None:
        """How many alternatives to ask for at each token."""
        if not self.options.wants_logprobs:
            return None
        return FEWER_LOGPROBS if Fallback.FEWER_LOGPROBS in self.fallbacks else MOST_LOGPROBS

    @property
    def thinking_budget(self) -> int | None:
        """In tokens, for a model that has rejected a level. Half the limit is left to answer."""
        options = self.options
        if not options.think or Fallback.THINKING_BUDGET not in self.fallbacks:
            return None
        budget = THINKING_BUDGETS.get(effort(options) or "", LARGEST_THINKING_BUDGET)
        room = options.max_tokens // 2 if options.max_tokens else budget
        return max(min(budget, room), THINKING_BUDGETS["minimal"])


class UnfinishedError(Exception):
    """The status was 200, but generation failed. Holds the error, never the model's text."""


class Provider(ABC):
    title: str
    default_base_url: str
    key_variable: str
    other_key_variables: tuple[str, ...] = ()
    has_logprobs = True
    capabilities_path: str | None = None
    """Where the server lists a model's `capabilities`, at no cost."""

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
        return bearer(key)

    def logprobs(self, body: Any) -> list[Any]:
        """An entry for each token of a successful reply, in OpenAI's form."""
        return []

    def cut_prompt(self, request: ProviderRequest, body: Any) -> CallError | None:
        """The fault, if the model may have read only part of the prompt that it replied to."""
        return None


def _merged(ours: Mapping[str, object], extra: Mapping[str, object]) -> dict[str, object]:
    """Some providers keep their settings in an object, which `extra` must not wipe."""
    merged = dict(ours)
    for key, value in extra.items():
        usual = merged.get(key)
        if key in SETTINGS_OBJECTS and isinstance(usual, dict) and isinstance(value, dict):
            value = usual | value
        merged[key] = value
    return merged


def finish_of(reason: object) -> Finish:
    """A reason that is not known is taken for a normal end."""
    word = str(reason).lower()
    if word in FAILURES:
        raise UnfinishedError(f"The model stopped early: {reason}")
    if word in TRUNCATIONS:
        return Finish.TRUNCATED
    return Finish.REFUSED if word in REFUSALS else Finish.COMPLETE


def effort(options: ModelOptions) -> str | None:
    """The level of reasoning that the judge asks for, if it asks for any."""
    if isinstance(options.think, bool):
        return "medium" if options.think else "none"
    return options.think


def present(**fields: object) -> dict[str, object]:
    """Only the fields that are set: some models reject a parameter whatever its value."""
    return {name: value for name, value in fields.items() if value is not None}
