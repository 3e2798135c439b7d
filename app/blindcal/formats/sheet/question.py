"""Works out a table's question from its labels: single choices or a rating scale."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NotRequired, TypedDict

from blindcal.errors import InputError, listing
from blindcal.formats.label_matching import SYNONYMS, LabelMatching, is_number
from blindcal.formats.score_columns import MOST_POINTS
from blindcal.messages import Message, message
from blindcal.schemes.labels import MAX_LABELS

SCHEME = "label"

QUESTION = message("sheet_question", "Does the judge agree with people?")
TOO_MANY_LABELS = message(
    "sheet_too_many_labels", "There are over {limit} different labels. Check the columns."
)


class InferredScheme(TypedDict):
    name: str
    description: str
    annotation_type: str
    labels: list[str]
    failing_label: NotRequired[str]


@dataclass(frozen=True)
class InferredQuestion:
    labels: LabelMatching
    kind: str | None
    places_of: Callable[[list[str]], list[Message]]
    """The cells that hold these labels."""

    @cached_property
    def scheme(self) -> InferredScheme:
        counts = self.labels.counts()
        numbers = sorted(filter(is_number, counts), key=float)
        words = sorted(counts.keys() - numbers)
        if len(words) > MAX_LABELS:
            raise InputError(TOO_MANY_LABELS(limit=MAX_LABELS))
        self.labels.check_failures()
        are_most_numbers = self.labels.are_numbers
        if words and self.kind != "likert" and (self.kind or not are_most_numbers):
            self.labels.check()
        if words and are_most_numbers and self.kind != "radio":
            raise listing(
                message(
                    "sheet_words_among_numbers",
                    "Most labels are numbers, but these are not. Correct or map them:",
                ),
                self.places_of(words),
            )
        scheme = InferredScheme(
            name=SCHEME,
            description=QUESTION,
            annotation_type="likert" if self.is_a_scale else "radio",
            labels=(self._scale if self.is_a_scale else self._choices)(numbers, words),
        )
        by_meaning = {SYNONYMS.get(label): label for label in counts}
        if len(counts) == 2 and by_meaning.keys() == {"pass", "fail"}:
            scheme["failing_label"] = self.labels.spelt[by_meaning["fail"]]
        return scheme

    @cached_property
    def is_a_scale(self) -> bool:
        if self.kind:
            return self.kind == "likert"
        labels = self.labels.counts()
        return len(labels) > 2 and all(map(is_number, labels))

    def _choices(self, numbers: list[str], words: list[str]) -> list[str]:
        labels = [self.labels.spelt[label] for label in [*numbers, *words]]
        if len(labels) > MAX_LABELS:
            raise InputError(TOO_MANY_LABELS(limit=MAX_LABELS))
        people, judges = self.labels.of_people, self.labels.of_judges
        if not people & judges and len(labels) > 2:
            self.labels.check()
        return labels + ["(other)"] * (len(labels) < 2)

    def _scale(self, numbers: list[str], words: list[str]) -> list[str]:
        if words or len(numbers) < 2:
            raise InputError(
                message(
                    "sheet_not_a_scale",
                    "A rating scale needs labels that are numbers, and two or more of them.",
                )
            )
        if self.kind is None and (strays := _strays(self.labels.counts(), numbers)):
            heading = message(
                "sheet_numbers_off_scale",
                "These numbers are outside the scale of the other labels. "
                "Fix them, or choose the type of question yourself:",
            )
            raise listing(heading, self.places_of(strays))
        low, high = float(numbers[0]), float(numbers[-1])
        if all(float(each).is_integer() for each in numbers) and high - low < MOST_POINTS:
            return [str(point) for point in range(int(low), int(high) + 1)]
        if len(numbers) > MOST_POINTS:
            raise InputError(
                message(
                    "sheet_continuous",
                    "The labels have {count:,} different values, so they look like a continuous "
                    "score. Round the human labels to a rating scale.",
                    count=len(numbers),
                )
            )
        return numbers


def _strays(counts: Counter[str], numbers: list[str]) -> list[str]:
    """Typos and totals: rare numbers that are far from the common ones, or not whole like them."""
    values = sorted(float(each) for each in counts.elements())
    low, high = values[len(values) // 10], values[-1 - len(values) // 10]
    reach = max(high - low, 4)
    are_whole = sum(value.is_integer() for value in values) > 0.9 * len(values)
    return [
        each
        for each in numbers
        if not low - reach <= float(each) <= high + reach
        or (are_whole and counts[each] < 3 and not float(each).is_integer())
    ]
