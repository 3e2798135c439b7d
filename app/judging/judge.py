"""A live judge: what identifies it, and what it is asked."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from app.config.judges import ADJUSTABLE, JudgeSettings
from app.digest import digest
from app.judging.prompts import DEFAULT_PROMPT, render_prompt
from app.judging.providers import address_of
from app.schemes.base import Scheme
from app.schemes.content import Content


@dataclass(frozen=True)
class Question:
    prompt: str
    reply_schema: dict[str, Any]

    @cached_property
    def request_hash(self) -> str:
        return digest(self.prompt, self.reply_schema)


@dataclass(frozen=True)
class Judge:
    settings: JudgeSettings

    @classmethod
    def from_settings(cls, settings: JudgeSettings, shared_prompt: str | None = None) -> Self:
        """Spell the defaults out, so that leaving one unsaid does not make another judge."""
        prompt = settings.prompt or shared_prompt or DEFAULT_PROMPT
        return cls(settings.model_copy(update={"prompt": prompt, "base_url": address_of(settings)}))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that can change an answer."""
        unimportant = {"name", *ADJUSTABLE}
        return digest(self.settings.model_dump(exclude=unimportant, exclude_defaults=True))

    def question(self, scheme: Scheme, content: Content) -> Question:
        explain = self.settings.explain
        prompt = render_prompt(self.settings.prompt or "", scheme, content, explain=explain)
        # The reason comes first, so that the label can follow from it.
        properties = {"reason": {"type": "string"}} if explain else {}
        properties["label"] = scheme.answer_schema()
        schema = {
            "type": "object",
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }
        return Question(prompt, schema)
