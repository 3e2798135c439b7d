"""A point on an ordered scale: numbers with end labels, or named points."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from blindcal.items.content import Content
from blindcal.messages import message
from blindcal.schemes.labels import MAX_LABELS, LabelOption, Labels, word_of
from blindcal.schemes.language_files import (
    IN_ENGLISH,
    PromptPhrases,
    listed_pattern,
    listed_sentences,
    listed_words,
)
from blindcal.schemes.reading.vocabulary import Vocabulary
from blindcal.schemes.reply import fold
from blindcal.schemes.single_choice import OneLabel

NUMBER = r"[-+]?\d+(?:[.,]\d+)?"
UNIT = r"stars?|points?" + listed_pattern("points")
RATING = re.compile(
    rf"(?P<value>{NUMBER})(?: ?(?:{UNIT}|点|점{listed_pattern('rating_units')}))?"
    rf"(?: ?(?:/|out of|of|sur|von) ?(?P<top>\d+)(?: ?(?:{UNIT}))?)?"
)
NUMERALS = {word: str(int(unicodedata.numeric(word))) for word in listed_words("numerals")}
DEFAULT_SIZE = 5


class Likert(OneLabel):
    kind: ClassVar[str] = "likert"
    titles: ClassVar = {"likert": message("type_likert", "A rating on a scale")}
    main_settings: ClassVar = ("size", "min_label", "max_label")
    more_settings: ClassVar = ("labels",)
    verdict_sentences: ClassVar[tuple[str, ...]] = (
        r"\bi(?: would|'d| will)? (?:rate|give|score) (?:it|this|(?:the|this) \w+) (?:as )?"
        rf"(?:an? )?(?:(?:rating|score) of )?({NUMBER}(?: ?(?:/|out of) ?\d+)?)"
        r"(?=\.(?!\d)|$|\n| because)",
        *listed_sentences("rating_sentences", number=NUMBER),
    )

    annotation_type: Literal["likert"]
    labels: Labels = Field(default_factory=list)
    """Named points, lowest first. Without them the points are 1 to `size`."""
    size: int | None = Field(None, ge=2, le=MAX_LABELS)
    min_label: str = ""
    max_label: str = ""

    @cached_property
    def options(self) -> list[LabelOption]:
        numbers = range(1, (self.size or DEFAULT_SIZE) + 1)
        points = list(self.labels) or [LabelOption(name=str(number)) for number in numbers]
        for end, meaning in ((0, self.min_label), (-1, self.max_label)):
            points[end] = points[end].model_copy(update={"tooltip": points[end].tooltip or meaning})
        return points

    @cached_property
    def is_numeric(self) -> bool:
        return all(re.fullmatch(NUMBER, name) for name in self.label_names)

    def overruled(self, answer: Any, failed: Sequence[bool]) -> Any:
        return min(self.scores, key=self.scores.__getitem__) if any(failed) else answer

    def favours_failure(self, answer: Any, failed: Sequence[bool]) -> bool:
        middle = (min(self.scores.values()) + max(self.scores.values())) / 2
        return answer is not None and any(failed) and self.scores[answer] > middle

    @cached_property
    def scores(self) -> dict[str, float]:
        """Each point's number: its own, or for named points its place from 1."""
        return {
            name: _number(name) if self.is_numeric else float(place)
            for place, name in enumerate(self.label_names, 1)
        }

    @property
    def ratings(self) -> dict[str, float]:
        return self.scores

    def closeness(self, first: str, second: str) -> float:
        return -((self.scores[first] - self.scores[second]) ** 2)

    def label_guide(self, say: PromptPhrases = IN_ENGLISH) -> str:
        return say("a scale from lowest to highest: {points}", points=super().label_guide(say))

    def answer_instruction(self) -> str:
        return "exactly one point of the scale above"

    def parse_answer(self, given: Any, content: Content) -> str:
        given = self._unlisted(given)
        return self.interpret(given) or self.label_named(given)

    def interpret(self, said: Any) -> str | None:
        if (named := super().interpret(said)) is not None:
            return named
        rating = _rating_in(said)
        # A judge is shown only the names of named points, so its number could count from 0 or 1.
        if not rating or not self.is_numeric:
            return None
        if rating["top"] and float(rating["top"]) != max(self.scores.values()):
            return None
        value = _number(rating["value"])
        return next((name for name, score in self.scores.items() if score == value), None)

    def translate(self, words: Mapping[str, str], said: Any) -> str | None:
        rating = _rating_in(said)
        if rating and (mapped := words.get(word_of(rating["value"]))):
            tops = [top for _, top in self._scales(words)]
            return mapped if not rating["top"] or float(rating["top"]) in tops else None
        return super().translate(words, said)

    def vocabulary(self, words: Mapping[str, str]) -> Vocabulary:
        scales = self._scales(words)
        return replace(super().vocabulary(words), is_number=bool(scales), scales=scales)

    def _scales(self, words: Mapping[str, str]) -> tuple[tuple[float, float], ...]:
        """A judge has a scale of its own where no number on it could be taken for one of ours."""
        own = set(self.scores.values()) if self.is_numeric else set()
        mapped = {_number(word) for word in words if re.fullmatch(NUMBER, word)}
        if mapped and any(point >= min(mapped) or max(mapped) > max(own) for point in own - mapped):
            mapped = set()
        return tuple((min(points), max(points)) for points in (own, mapped) if points)

    @model_validator(mode="after")
    def _is_one_ordered_scale(self) -> Self:
        if len(self.labels) == 1:
            raise ValueError(message("scale_too_short", "A scale needs at least two points."))
        if self.labels and self.size not in (None, len(self.labels)):
            raise ValueError(
                message(
                    "scale_size_differs",
                    "{setting.size} is {size}, but {count} labels are listed.",
                    size=self.size,
                    count=len(self.labels),
                )
            )
        scores = list(self.scores.values())
        if scores != sorted(set(scores)):
            raise ValueError(
                message("scale_out_of_order", "List the points from lowest to highest, each once.")
            )
        return self


def _rating_in(said: Any) -> re.Match[str] | None:
    text = fold(str(said))
    if text[1:].isalpha():  # a numeral is a rating only before its unit
        text = NUMERALS.get(text[0], text[0]) + text[1:]
    return RATING.fullmatch(text)


def _number(text: str) -> float:
    return float(text.replace(",", "."))
