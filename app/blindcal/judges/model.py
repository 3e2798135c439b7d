"""A live judge: what identifies it, and what it is asked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from blindcal.config.judges import ADJUSTABLE, JudgeSettings
from blindcal.config.settings import ItemProperties, Settings
from blindcal.digest import digest
from blindcal.items.content import Content
from blindcal.judges.prompts import DEFAULT_PROMPT, render_prompt, with_standard_names
from blindcal.judges.providers import address_of
from blindcal.judges.providers.base import Completion
from blindcal.judges.votes import ABSTAIN_KEY, read_vote
from blindcal.schemes.base import Scheme
from blindcal.schemes.votes import Vote


@dataclass(frozen=True)
class JudgeRequest:
    scheme: Scheme
    content: Content
    prompt: str
    reply_schema: dict[str, Any] | None

    @cached_property
    def request_hash(self) -> str:
        return digest(self.prompt, self.reply_schema)


@dataclass(frozen=True)
class Judge:
    settings: JudgeSettings

    @classmethod
    def from_settings(
        cls,
        settings: JudgeSettings,
        shared_prompt: str | None = None,
        properties: ItemProperties | None = None,
    ) -> Self:
        """Spell the defaults out, so that leaving one unsaid does not make another judge."""
        prompt = settings.prompt or shared_prompt or DEFAULT_PROMPT
        prompt = with_standard_names(prompt, properties or ItemProperties())
        return cls(settings.model_copy(update={"prompt": prompt, "base_url": address_of(settings)}))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that can change an answer. A pattern changes only how one is read."""
        unimportant = {"name", "family", "pattern", *ADJUSTABLE}
        return digest(self.settings.model_dump(exclude=unimportant, exclude_defaults=True))

    def references(self, fields: Mapping[str, str]) -> dict[str, str]:
        """The unshown fields of an item that this judge is given."""
        return {key: fields[key] for key in self.settings.reference_keys if fields.get(key)}

    def question(
        self,
        scheme: Scheme,
        content: Content,
        order: str = "",
        references: Mapping[str, str] | None = None,
    ) -> JudgeRequest:
        content = content.swapped() if order == "ba" else content
        # A missing reference is sent empty, or its placeholder would reach the judge as typed.
        given = dict.fromkeys(self.settings.reference_keys, "") | dict(references or {})
        informed = replace(content, context=content.context | given)
        prompt = render_prompt(self.settings.prompt or "", scheme, informed)
        if examples := "\n\n".join(self.settings.examples):
            prompt = f"Examples, with people's answers:\n\n{examples}\n\nNow the task.\n\n{prompt}"
        if self.settings.pattern:  # its own prompt says how to reply
            return JudgeRequest(scheme, content, prompt, None)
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

    def vote(self, question: JudgeRequest, reply: Completion) -> Vote:
        pattern = self.settings.pattern
        return read_vote(question.scheme, question.content, reply.text, reply.finish, pattern)

    def _reply_fields(self, scheme: Scheme) -> dict[str, tuple[str, dict[str, Any]]]:
        """The reason comes first, so that the answer can follow from it."""
        fields: dict[str, tuple[str, dict[str, Any]]] = {}
        if self.settings.explain:
            fields["reason"] = ("one or two short sentences", {"type": "string"})
        if self.settings.abstain:
            meaning = "true only if the item does not let you decide; your answer is then ignored"
            fields[ABSTAIN_KEY] = (meaning, {"type": "boolean"})
        return fields | {scheme.answer_key: (scheme.answer_instruction(), scheme.answer_schema())}


def live_judges(settings: Settings) -> list[Judge]:
    calibration = settings.judge_calibration
    return [
        Judge.from_settings(judge, calibration.prompt, settings.item_properties)
        for judge in calibration.models
    ]
