"""A language model, prompted through one of the providers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Literal, Self, cast

from pydantic import Field, JsonValue, field_validator

from blindcal.config.judges import JudgeSettings
from blindcal.config.settings import Settings
from blindcal.items.content import Content
from blindcal.items.record import ItemRecord
from blindcal.judges.base import LiveJudge, Prompt
from blindcal.judges.calls import JudgeRequest
from blindcal.judges.endpoint import Endpoint
from blindcal.judges.estimate import ANSWER_TOKENS
from blindcal.judges.keyring import Keyring
from blindcal.judges.prompts import (
    DEFAULT_PROMPT,
    render_prompt,
    unknown_placeholders,
    with_standard_names,
)
from blindcal.judges.providers import PROVIDERS
from blindcal.judges.providers.base import ModelOptions
from blindcal.judges.remote import RemoteSettings
from blindcal.judges.votes import ABSTAIN_KEY, checked_pattern, read_vote
from blindcal.messages import Message, message
from blindcal.schemes.base import Name, Scheme
from blindcal.schemes.votes import Vote

REPORTED = {"endpoint_type", "model", "prompt", "temperature", "max_tokens", "think"}
REASON_TOKENS = 60
THINKING_TOKENS = 1000


class ModelSettings(RemoteSettings):
    adjustable: ClassVar[set[str]] = RemoteSettings.adjustable | {"num_ctx"}
    # A pattern changes only how a reply is read.
    outside_fingerprint: ClassVar[set[str]] = RemoteSettings.outside_fingerprint | {
        "pattern",
        "fallback_pattern",
    }
    has_prompt: ClassVar[bool] = True

    model: Name
    prompt: str | None = None
    examples: list[str] = Field(default_factory=list)
    explain: bool = True
    abstain: bool = False
    pattern: str | None = None
    fallback_pattern: str | None = None
    """For replies that cannot be read otherwise. Unlike `pattern`, it changes no request."""
    structured_output: bool = True
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1)
    think: bool | Literal["minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    num_ctx: int = Field(8192, ge=64)

    @property
    def default_name(self) -> str:
        return self.model

    @property
    def default_address(self) -> str:
        return PROVIDERS[self.endpoint_type].default_base_url

    @property
    def key_variables(self) -> tuple[str, ...]:
        provider = PROVIDERS[self.endpoint_type]
        return (provider.key_variable, *provider.other_key_variables)

    def warnings(self, k: int) -> list[Message]:
        if k == 1 or self.temperature != 0:
            return []
        return [
            message(
                "temperature_zero",
                "{judge} has temperature 0, so its {k} votes on an item will be the same. "
                "You pay {k} times, and confidence is always 100%. "
                "Raise {setting.temperature}, or set {setting.k_samples} to 1.",
                judge=self.name,
                k=k,
            )
        ]

    @field_validator("pattern", "fallback_pattern")
    @classmethod
    def _is_a_regular_expression(cls, pattern: str | None) -> str | None:
        return checked_pattern(pattern)


class ModelJudge(LiveJudge):
    endpoint_types = tuple(PROVIDERS)
    settings_model = ModelSettings
    settings: ModelSettings

    @classmethod
    def from_settings(cls, own: JudgeSettings, study: Settings) -> Self:
        """Spell the defaults out, so that omitting one does not change the fingerprint."""
        own = cast(ModelSettings, own)
        prompt = own.prompt or study.judge_calibration.prompt or DEFAULT_PROMPT
        prompt = with_standard_names(prompt, study.item_properties)
        return cls(own.model_copy(update={"prompt": prompt, "base_url": own.first_address}))

    def render(self, scheme: Scheme, content: Content, given: Mapping[str, str]) -> JudgeRequest:
        informed = replace(content, context={**content.context, **given})
        prompt = render_prompt(self.settings.prompt or "", scheme, informed)
        if examples := "\n\n".join(self.settings.examples):
            prompt = f"Examples, with people's answers:\n\n{examples}\n\nNow the task.\n\n{prompt}"
        if self.settings.pattern:  # its own prompt says how to reply
            return JudgeRequest(scheme, content, prompt)
        fields = self._reply_fields(scheme)
        listed = ", then ".join(f'"{key}" ({meaning})' for key, (meaning, _) in fields.items())
        schema = {
            "type": "object",
            "properties": {key: shape for key, (_, shape) in fields.items()},
            "required": list(fields),
            "additionalProperties": False,
        }
        prompt = f"{prompt}\n\nReply with a JSON object that has {listed}."
        return JudgeRequest(scheme, content, prompt, schema)

    def connect(self, keyring: Keyring) -> Endpoint:
        own = self.settings
        options = ModelOptions(
            model=own.model,
            base_url=own.address,
            structured_output=own.structured_output,
            temperature=own.temperature,
            max_tokens=own.max_tokens,
            think=own.think,
            num_ctx=own.num_ctx,
        )
        return Endpoint(PROVIDERS[own.endpoint_type], options, keyring.key_for(own), own.timeout)

    def vote(self, scheme: Scheme, content: Content, text: str, finish: str) -> Vote:
        vote = read_vote(scheme, content, text, finish, self.settings.pattern)
        if vote.unreadable and (fallback := self.settings.fallback_pattern):
            return read_vote(scheme, content, text, finish, fallback)
        return vote

    @property
    def has_moved(self) -> bool:
        return self.settings.address != self.settings.first_address

    @property
    def origin(self) -> Message:
        own = self.settings
        return message("model_at", "{model} at {address}", model=own.model, address=own.address)

    def reported_settings(self) -> dict[str, JsonValue]:
        return self.settings.model_dump(include=REPORTED)

    def warnings(self, settings: Settings, items: Sequence[ItemRecord]) -> Iterator[Message]:
        fields = [*settings.item_properties.shown_keys, *self.settings.reference_keys]
        for name in unknown_placeholders(self.prompt().text, fields):
            yield message(
                "placeholder_unknown",
                "{placeholder} in the prompt of {judge} matches no column, so it is sent as typed.",
                placeholder=f"{{{name}}}",
                judge=self.name,
            )

    @property
    def reply_tokens(self) -> int:
        own = self.settings
        wanted = ANSWER_TOKENS + REASON_TOKENS * own.explain + THINKING_TOKENS * bool(own.think)
        return min(wanted, own.max_tokens or wanted)

    def prompt(self) -> Prompt:
        return Prompt(self.settings.prompt or "", self.settings.examples)

    def _reply_fields(self, scheme: Scheme) -> dict[str, tuple[str, object]]:
        """The reason comes first, so that the answer can follow from it."""
        fields: dict[str, tuple[str, object]] = {}
        if self.settings.explain:
            fields["reason"] = ("one or two short sentences", {"type": "string"})
        if self.settings.abstain:
            meaning = "true only if the item does not let you decide; your answer is then ignored"
            fields[ABSTAIN_KEY] = (meaning, {"type": "boolean"})
        fields[scheme.answer_key] = (scheme.answer_instruction(), scheme.answer_schema())
        return fields


KIND = ModelJudge
