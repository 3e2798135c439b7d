"""How a judge's numbers become verdicts."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator

from blindcal.messages import Message, message
from blindcal.schemes.base import Scheme
from blindcal.schemes.reply import fold
from blindcal.strict import StrictModel

BAD_THRESHOLD = message("threshold_invalid", "The threshold must be a number, or auto.")
UNKNOWN_JUDGE = message(
    "scores_judge_unknown",
    "{judge} is listed under {setting.scores}, but no judge has that name. "
    "The judges are: {judges:commas}.",
)
NO_QUESTION = message(
    "scores_need_question",
    "{judge} is listed under {setting.scores}, but no question can take a score. A score needs a "
    "single choice between two labels, or a rating scale.",
)
NO_POSITIVE = message(
    "scores_need_positive",
    "Set {setting.positive} for {judge} to the label that a high score means: one of "
    "{labels:commas}.",
)
UNKNOWN_POSITIVE = message(
    "scores_positive_unknown",
    "{setting.positive} of {judge} is “{positive}”, but it must be a label of a question with two "
    "labels: one of {labels:commas}.",
)
SCALE_HAS_NO_CUT = message(
    "scores_on_a_scale",
    "On a rating scale, a score is compared by rank. Remove {setting.positive} and the threshold "
    "of {judge}.",
)
BOTH_WAYS = message(
    "scores_given_both_ways",
    "The scores of {judge} are set for each question, so remove the positive label and the "
    "threshold that stand beside the questions.",
)
UNKNOWN_QUESTION = message(
    "scores_question_unknown",
    "The scores of {judge} are set for “{question}”, but no question has that name. The questions "
    "are: {names:commas}.",
)
NOT_LISTED = message(
    "scores_not_listed",
    "{judge} gives numbers in place of labels. If they are scores, list the judge under "
    "{setting.scores}. With two labels, also set {setting.positive} to the label that a high "
    "score means.",
)


class Cut(StrictModel):
    positive: str | None = None
    """The label that a high score means. A rating scale needs none."""
    threshold: float | Literal["auto"] = "auto"
    """A score at or above it is positive."""

    def threshold_on(self, scheme: Scheme) -> float | Literal["auto"]:
        return self.threshold

    def applies_to(self, scheme: Scheme) -> bool:
        if self.positive is None:
            return scheme.ratings is not None
        return self.sides(scheme) is not None

    def sides(self, scheme: Scheme) -> tuple[str, str] | None:
        """The labels that a low and a high score mean. None where there is no threshold."""
        labels = _two_labels(scheme)
        for low, high in zip(labels, reversed(labels), strict=True):
            if self.positive is not None and fold(high) == fold(self.positive):
                return low, high
        return None

    def problem_with(self, schemes: Sequence[Scheme], judge: str) -> Message | None:
        labels = list(dict.fromkeys(label for each in schemes for label in _two_labels(each)))
        is_cut = self.positive is not None or self.threshold != "auto"
        has_scale = any(each.ratings is not None for each in schemes)
        if any(self.sides(each) for each in schemes) or (has_scale and not is_cut):
            return None
        if not labels:
            return (SCALE_HAS_NO_CUT if has_scale else NO_QUESTION)(judge=judge)
        if self.positive is None:
            return NO_POSITIVE(judge=judge, labels=labels)
        return UNKNOWN_POSITIVE(judge=judge, positive=self.positive, labels=labels)

    @field_validator("positive", mode="before")
    @classmethod
    def _as_written(cls, given: object) -> object:
        return str(given).lower() if isinstance(given, bool) else given

    @field_validator("threshold", mode="wrap")
    @classmethod
    def _one_refusal(cls, given: object, check: ValidatorFunctionWrapHandler) -> object:
        if isinstance(given, bool):
            raise ValueError(BAD_THRESHOLD)
        try:
            return check(given)
        except ValueError:
            raise ValueError(BAD_THRESHOLD) from None


class Scoring(Cut):
    questions: dict[str, Cut] = Field(default_factory=dict)
    """For a judge that scores only some questions, or each in its own way."""

    def threshold_on(self, scheme: Scheme) -> float | Literal["auto"]:
        return self.questions.get(scheme.name, self).threshold

    def applies_to(self, scheme: Scheme) -> bool:
        if not self.questions:
            return super().applies_to(scheme)
        return scheme.name in self.questions and self.questions[scheme.name].applies_to(scheme)

    def sides(self, scheme: Scheme) -> tuple[str, str] | None:
        if not self.questions:
            return super().sides(scheme)
        return self.questions[scheme.name].sides(scheme) if scheme.name in self.questions else None

    def problem_with(self, schemes: Sequence[Scheme], judge: str) -> Message | None:
        if not self.questions:
            return super().problem_with(schemes, judge)
        if self.positive is not None or self.threshold != "auto":
            return BOTH_WAYS(judge=judge)
        by_name = {each.name: each for each in schemes}
        for name, cut in self.questions.items():
            if name not in by_name:
                return UNKNOWN_QUESTION(judge=judge, question=name, names=list(by_name))
            if problem := cut.problem_with([by_name[name]], judge):
                return problem
        return None


def takes_scores(scheme: Scheme) -> bool:
    return scheme.ratings is not None or scheme.is_binary


def _two_labels(scheme: Scheme) -> list[str]:
    return scheme.label_names if scheme.is_binary else []
