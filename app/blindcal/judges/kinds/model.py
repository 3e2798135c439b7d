"""A language model, prompted through one of the providers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Literal, Self, cast
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, field_validator, model_validator

from blindcal.config.judges import JudgeSettings
from blindcal.config.settings import Settings
from blindcal.digest import digest
from blindcal.items.content import Content
from blindcal.items.images import ReadImage
from blindcal.items.record import ItemRecord
from blindcal.judges import chat
from blindcal.judges.base import LiveJudge, Prompt
from blindcal.judges.calls import JudgeRequest, ShownRequest
from blindcal.judges.chat import ChatMessage
from blindcal.judges.endpoint import Endpoint
from blindcal.judges.estimate import ANSWER_TOKENS
from blindcal.judges.images.checks import example_warnings, image_warnings
from blindcal.judges.images.files import no_images
from blindcal.judges.keyring import Credentials, Keyring
from blindcal.judges.logprobs import label_probabilities, with_confidence
from blindcal.judges.prompts import (
    DEFAULT_PROMPT,
    render_prompt,
    unknown_placeholders,
    with_standard_names,
)
from blindcal.judges.providers import PROVIDERS
from blindcal.judges.providers.base import ModelOptions
from blindcal.judges.quoting import for_prompts
from blindcal.judges.remote import RemoteSettings
from blindcal.judges.scores import score_instruction
from blindcal.judges.votes import ABSTAIN_KEY
from blindcal.messages import Message, message
from blindcal.schemes.base import Name, Scheme
from blindcal.schemes.language_files import PromptPhrases
from blindcal.schemes.votes import Rules, Verdict, Vote

REPORTED = {"endpoint_type", "model", "prompt", "temperature", "max_tokens", "think"}
REASON_TOKENS = 60
THINKING_TOKENS = 1000
WITH_EXAMPLES = "Examples, with people's answers:\n\n{examples}\n\nNow the task.\n\n{prompt}"

OWN_SETTING = message(
    "extra_body_own_setting", "Give {key} with {setting.model} or {setting.messages}, not here."
)
ONE_WHOLE_REPLY = message(
    "extra_body_one_reply",
    "Blindcal reads one whole reply from each call, so remove stream and n. "
    "For more votes, raise {setting.k_samples}.",
)
NOT_A_LIST = message(
    "messages_not_a_list",
    "Give a list of messages, each with a role and a content. A request's other fields belong in "
    "{setting.extra_body}.",
)
ONE_SEED = message(
    "extra_body_seed",
    "{judge} sends the same seed in every call, so its {k} votes on an item may be copies of one "
    "another. Remove the seed from {setting.extra_body}, or set {setting.k_samples} to 1.",
)
MESSAGES_AND_PROMPT = message(
    "messages_with_prompt",
    "{setting.messages} is all that the judge is sent, so it cannot be used with a prompt or "
    "examples. Remove one of the two.",
)
NO_LOGPROBS = message(
    "provider_has_no_logprobs",
    "{provider} gives no log-probabilities. Set {setting.confidence} to votes.",
)
SELDOM_LOGPROBS = message(
    "logprobs_seldom_given",
    "Most models from the provider of {judge} give no usable log-probabilities. If this one gives "
    "none, the judge is paused at its first reply. Test the judge before you start.",
)
LOGPROBS_AFTER_THINKING = message(
    "logprobs_after_thinking",
    "{judge} thinks before it answers, so the probability of its answer will usually be near "
    "100%, even when it is wrong. Turn {setting.think} off, or set {setting.confidence} to votes.",
)
ONE_CALL_IS_ENOUGH = message(
    "logprobs_need_one_call",
    "{judge} takes its confidence from log-probabilities, so one call is enough, but you pay for "
    "{k}. Set {setting.k_samples} to 1.",
)
LOGPROBS_DO_NOT_APPLY = message(
    "logprobs_do_not_apply",
    "Log-probabilities give a confidence only where the answer is one label, so {judge} does not "
    "use them for “{question}”.",
)
HOSTS_WITH_FEW_LOGPROBS = ("generativelanguage.googleapis.com", "api.deepseek.com")


class ModelSettings(RemoteSettings):
    adjustable: ClassVar[set[str]] = RemoteSettings.adjustable | {"num_ctx"}

    model: Name
    prompt: str | None = None
    messages: list[ChatMessage] | None = None
    """In place of `prompt`: sent as written, with columns filled in."""
    examples: list[str] = Field(default_factory=list)
    explain: bool = True
    abstain: bool = False
    structured_output: bool = True
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1)
    think: bool | Literal["minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    num_ctx: int = Field(8192, ge=64)
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    confidence: Literal["votes", "logprobs"] = "votes"

    @property
    def has_prompt(self) -> bool:
        return not self.messages

    @property
    def wants_logprobs(self) -> bool:
        return self.confidence == "logprobs"

    @property
    def template(self) -> JsonValue:
        return cast(JsonValue, self.messages)

    @property
    def sent_as_typed(self) -> JsonValue:
        return [self.template, self.extra_body]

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
        if k > 1 and "seed" in self.extra_body:
            return [ONE_SEED(judge=self.name, k=k)]
        if k == 1 or self.temperature != 0 or self.wants_logprobs:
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

    @field_validator("messages", mode="before")
    @classmethod
    def _is_not_a_whole_request(cls, given: object) -> object:
        if isinstance(given, dict | str):
            raise ValueError(NOT_A_LIST)
        return given

    @field_validator("messages")
    @classmethod
    def _are_chat_messages(cls, messages: list[ChatMessage] | None) -> list[ChatMessage] | None:
        return None if messages is None else chat.checked(messages)

    @field_validator("extra_body")
    @classmethod
    def _keeps_the_protocol(cls, extra: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for key in ("model", "messages", "contents"):
            if key in extra:
                raise ValueError(OWN_SETTING(key=key))
        if extra.get("stream") or extra.get("n") not in (None, 1):
            raise ValueError(ONE_WHOLE_REPLY)
        return extra

    @model_validator(mode="after")
    def _messages_stand_alone(self) -> Self:
        if self.messages and (self.prompt or self.examples):
            raise ValueError(MESSAGES_AND_PROMPT)
        return self

    @model_validator(mode="after")
    def _provider_has_logprobs(self) -> Self:
        provider = PROVIDERS[self.endpoint_type]
        if self.wants_logprobs and not provider.has_logprobs:
            raise ValueError(NO_LOGPROBS(provider=provider.title))
        return self


class ModelJudge(LiveJudge):
    endpoint_types = tuple(PROVIDERS)
    settings_model = ModelSettings
    settings: ModelSettings

    @classmethod
    def from_settings(cls, own: JudgeSettings, study: Settings) -> Self:
        """Spell the defaults out, so that omitting one does not change the fingerprint."""
        own = cast(ModelSettings, own)
        if own.messages:
            return cls(own.model_copy(update={"base_url": own.first_address}))
        say = PromptPhrases(study.prompt_language)
        prompt = own.prompt or study.judge_calibration.prompt or say(DEFAULT_PROMPT)
        prompt = with_standard_names(prompt, study.item_properties, own.reference_keys)
        return cls(own.model_copy(update={"prompt": prompt, "base_url": own.first_address}))

    @property
    def fingerprint(self) -> str:
        """These are not in the reply key, so a prompt that they leave alone keeps its replies."""
        changes = for_prompts(self.study.formats).model_dump(exclude_defaults=True)
        changes |= self.study.model_dump(include={"prompt_language"}, exclude_defaults=True)
        is_changed = changes and self.has_prompt
        return digest(super().fingerprint, changes) if is_changed else super().fingerprint

    def render(self, scheme: Scheme, content: Content, given: Mapping[str, str]) -> JudgeRequest:
        if self.settings.messages:
            return self.filled_template(scheme, content, given)
        informed = replace(content, context={**content.context, **given})
        say, template = PromptPhrases(self.study.prompt_language), self.settings.prompt or ""
        prompt = render_prompt(template, scheme, informed, self.study.formats, say)
        if examples := "\n\n".join(self.settings.examples):
            prompt = say(WITH_EXAMPLES, examples=examples, prompt=prompt)
        if self.settings.pattern:  # its own prompt says how to reply
            return JudgeRequest(scheme, content, prompt)
        fields = self._reply_fields(scheme, say)
        listed = say(", then ").join(
            say('"{key}" ({meaning})', key=key, meaning=meaning)
            for key, (meaning, _) in fields.items()
        )
        schema = {
            "type": "object",
            "properties": {key: shape for key, (_, shape) in fields.items()},
            "required": list(fields),
            "additionalProperties": False,
        }
        prompt += "\n\n" + say("Reply with a JSON object that has {fields}.", fields=listed)
        return JudgeRequest(scheme, content, prompt, schema)

    def vote(
        self,
        scheme: Scheme,
        content: Content,
        text: str,
        finish: str,
        logprobs: list[JsonValue] | None = None,
    ) -> Vote:
        vote = super().vote(scheme, content, text, finish)
        if not logprobs or vote.label is None or not self._uses_logprobs(scheme):
            return vote
        reading = self.reading_of(scheme)
        found = label_probabilities(scheme, content, reading, text, vote.label, logprobs)
        return replace(vote, probabilities=found)

    def reduce(self, scheme: Scheme, votes: list[Vote], rules: Rules) -> Verdict:
        verdict = super().reduce(scheme, votes, rules)
        return with_confidence(verdict, scheme) if self._uses_logprobs(scheme) else verdict

    def _uses_logprobs(self, scheme: Scheme) -> bool:
        return (
            self.settings.wants_logprobs and scheme.has_one_label and not self.gives_scores(scheme)
        )

    def connect(self, keyring: Keyring, read_image: ReadImage = no_images) -> Endpoint:
        return self._endpoint(keyring.credentials_for(self.settings), read_image)

    def show(self, request: JudgeRequest) -> ShownRequest:
        return self._endpoint(Credentials.hidden(self.settings)).show(request)

    def _endpoint(self, credentials: Credentials, read_image: ReadImage = no_images) -> Endpoint:
        own = self.settings
        options = ModelOptions(
            model=own.model,
            base_url=own.address,
            structured_output=own.structured_output,
            temperature=own.temperature,
            max_tokens=own.max_tokens,
            think=own.think,
            num_ctx=own.num_ctx,
            extra_body=own.extra_body,
            wants_logprobs=own.wants_logprobs,
        )
        return Endpoint(PROVIDERS[own.endpoint_type], options, credentials, own.timeout, read_image)

    @property
    def image_columns(self) -> list[str]:
        names, study = chat.names_in_image_parts(self.settings.messages or []), self.study
        return [e if e in study.shown_keys else study.standard_names.get(e, e) for e in names]

    @property
    def origin(self) -> Message:
        own = self.settings
        return message("model_at", "{model} at {address}", model=own.model, address=own.address)

    def reported_settings(self) -> dict[str, JsonValue]:
        own = self.settings
        reported = REPORTED | {"confidence"} if own.wants_logprobs else REPORTED
        facts = super().reported_settings() | own.model_dump(include=reported)
        # Values in `extra_body` may name an account, so a report gives only its keys.
        written: dict[str, JsonValue] = {
            "messages": own.template,
            "extra_body_keys": [*own.extra_body],
        }
        return facts | {name: fact for name, fact in written.items() if fact}

    def warnings(self, settings: Settings, items: Sequence[ItemRecord]) -> Iterator[Message]:
        yield from super().warnings(settings, items)
        if self.settings.wants_logprobs:
            yield from self._logprob_warnings(settings)
        yield from self._image_warnings(settings, items)
        if self.settings.messages:
            return
        fields = [*settings.item_properties.shown_keys, *self.settings.reference_keys]
        for name in unknown_placeholders(self.prompt().text, fields):
            yield message(
                "placeholder_unknown",
                "{placeholder} in the prompt of {judge} matches no column, so it is sent as typed.",
                placeholder=f"{{{name}}}",
                judge=self.name,
            )

    def _image_warnings(self, settings: Settings, items: Sequence[ItemRecord]) -> Iterator[Message]:
        own, scheme, needs_images = self.settings, settings.schemes[0], self.image_columns
        requests = {
            item.key: self.request(scheme, item.content, references=self.references(item.fields))
            for item in items
            if needs_images or item.content.images
        }
        context = own.num_ctx if own.endpoint_type == "ollama" else None
        yield from image_warnings(self.name, requests, own.address, context)
        yield from example_warnings(self.name, own.examples)

    def _logprob_warnings(self, settings: Settings) -> Iterator[Message]:
        own, k = self.settings, settings.judge_calibration.k_samples
        if urlsplit(own.address).hostname in HOSTS_WITH_FEW_LOGPROBS:
            yield SELDOM_LOGPROBS(judge=self.name)
        if own.think:
            yield LOGPROBS_AFTER_THINKING(judge=self.name)
        others = [scheme for scheme in settings.schemes if not self._uses_logprobs(scheme)]
        for scheme in others:
            yield LOGPROBS_DO_NOT_APPLY(judge=self.name, question=scheme.name)
        if k > 1 and not others:
            yield ONE_CALL_IS_ENOUGH(judge=self.name, k=k)

    @property
    def reply_tokens(self) -> int:
        own = self.settings
        wanted = ANSWER_TOKENS + REASON_TOKENS * own.explain + THINKING_TOKENS * bool(own.think)
        return min(wanted, own.max_tokens or wanted)

    def prompt(self) -> Prompt:
        if self.settings.messages:
            return super().prompt()
        return Prompt(self.settings.prompt or "", self.settings.examples)

    def _reply_fields(self, scheme: Scheme, say: PromptPhrases) -> dict[str, tuple[str, object]]:
        """The reason comes first, so that the answer can follow from it."""
        fields: dict[str, tuple[str, object]] = {}
        if self.settings.explain:
            fields["reason"] = (say("one or two short sentences"), {"type": "string"})
        if self.settings.abstain:
            meaning = "true only if the item does not let you decide; your answer is then ignored"
            fields[ABSTAIN_KEY] = (say(meaning), {"type": "boolean"})
        if self.study.scoring and self.gives_scores(scheme):
            fields["score"] = score_instruction(scheme, self.study.scoring, say), {"type": "number"}
        else:
            fields[scheme.answer_key] = (say(scheme.answer_instruction()), scheme.answer_schema())
        if self.settings.explain and self._uses_logprobs(scheme):
            fields["reason"] = fields.pop("reason")  # after a reason, any answer is near certain
        return fields


KIND = ModelJudge
