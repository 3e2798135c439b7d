"""What a judge takes from the rest of its config. A job stores this beside the judge's settings."""

from typing import Self

from pydantic import Field

from blindcal.config.scores import Scoring
from blindcal.config.settings import Settings
from blindcal.items.content import Content
from blindcal.items.formats import BY_SHAPE, Formats
from blindcal.strict import StrictModel

SLOTS = ("response_a", "response_b")


class StudySettings(StrictModel):
    text_key: str = "text"
    context_keys: list[str] = Field(default_factory=list)
    response_keys: list[str] = Field(default_factory=list)
    formats: Formats = BY_SHAPE
    scoring: Scoring | None = None
    """Set for a judge that gives numbers."""
    spellings: dict[str, str] = Field(default_factory=dict)
    prompt_language: str = "en"

    @classmethod
    def of(cls, settings: Settings, judge: str) -> Self:
        properties = settings.item_properties
        return cls(
            text_key=properties.text_key,
            context_keys=properties.context_keys,
            response_keys=properties.response_keys,
            formats=properties.part_formats,
            scoring=settings.judge_calibration.scores.get(judge),
            spellings=settings.judge_calibration.spellings,
            prompt_language=settings.prompt_language,
        )

    @property
    def shown_keys(self) -> list[str]:
        return [self.text_key, *self.context_keys, *self.response_keys]

    @property
    def standard_names(self) -> dict[str, str]:
        """The column that `text`, `response_a` and `response_b` each stand for."""
        return {"text": self.text_key} | dict(zip(SLOTS, self.response_keys, strict=False))

    def columns_with_images(self, content: Content) -> set[str]:
        cells = self.by_column(content).items() if content.images else ()
        return {key for key, text in cells if any(e.reference in text for e in content.images)}

    def by_column(self, content: Content) -> dict[str, str]:
        """In a swapped pair, each answer is under the other's column."""
        context = {key: content.context.get(key, "") for key in self.context_keys}
        answers = dict(zip(self.response_keys, content.responses, strict=False))
        return {self.text_key: content.text} | context | answers
