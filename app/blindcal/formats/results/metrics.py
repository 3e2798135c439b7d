"""Each metric in a tool's results, and the question that people answer in its place."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from blindcal.formats.results.base import Grade
from blindcal.messages import Message, message
from blindcal.schemes.reply import fold

PASS_FAIL: tuple[str, ...] = ("pass", "fail")
YES_NO: tuple[str, ...] = ("yes", "no")
MAX_LABELS, MAX_LABEL_LENGTH, LONGEST_SCALE = 20, 100, 10
DECIMALS = 6
"""Tools write 0.9999999999 for 1."""

ASK_PASS = message("metric_question_pass", "{metric}: does the output pass?")
ASK_YES = message("metric_question_yes", "{metric}: does this hold for the output?")
ASK_IS = message("metric_question_is", "{metric}: is the output {label}?")
ASK_BY_GUIDELINES = message(
    "metric_question_by_guidelines", "Is the output {label}, according to the guidelines?"
)
ASK_RATING = message("metric_question_rating", "{metric}: how do you rate the output?")
ASK_LABEL = message("metric_question_label", "Which label fits the output?")
ASK_LABEL_FOR = message("metric_question_label_for", "{metric}: which label fits the output?")
MEANINGS = {
    "pass": message("label_means_pass", "pass"),
    "fail": message("label_means_fail", "fail"),
    "yes": message("label_means_yes", "yes"),
    "no": message("label_means_no", "no"),
}

AS_LABELS = message("metric_as_labels", "the labels {labels:commas}")
AS_A_SCALE = message("metric_as_a_scale", "a rating, taken to run from {low} to {high}")
AS_CUT_SCORES = message("metric_as_cut_scores", "a score that passes from {threshold:g}")
AS_SCORES = message(
    "metric_as_scores", "a score; people answer yes or no, and a threshold is fitted to them"
)
ALL_FAILED = message("metric_all_failed", "no grade has a verdict")
FREE_TEXT = message("metric_free_text", "its values are free text, not labels or scores")


@dataclass
class Metric:
    """Filled grade by grade. It keeps counts and distinct values, never whose verdict is which."""

    name: str
    label_sets: Sequence[tuple[str, ...]]
    built_in_question: Message | None = None
    verdicts: int = 0
    failed: int = 0
    human_labels: int = 0
    outputs: int = 0
    """How many have a grade from a judge or from code."""
    is_judged: bool = False
    """False where only code or people gave it."""
    graders: dict[str, None] = field(default_factory=dict)
    rubrics: set[str] = field(default_factory=set)
    _labelled: int = 0
    _labels: dict[str, str] = field(default_factory=dict)
    _scores: set[float] = field(default_factory=set)
    _thresholds: set[float | None] = field(default_factory=set)
    """None for a label that no threshold explains."""

    def add(self, grades: Sequence[Grade]) -> None:
        """All that one output has for this metric."""
        self.outputs += any(each.grader != "person" for each in grades)
        for grade in grades:
            if grade.grader == "person":
                self.human_labels += not grade.has_failed
                self._note_label(grade)
                continue
            self.is_judged |= grade.grader == "judge"
            if grade.question and len(self.rubrics) < 2:  # only whether they differ matters
                self.rubrics.add(grade.question)
            if grade.has_failed:
                self.failed += 1
            else:
                self._add_verdict(grade)

    @property
    def problem(self) -> Message | None:
        """Why it cannot become a question."""
        if not self.verdicts:
            return ALL_FAILED
        is_wordy = any(len(each) > MAX_LABEL_LENGTH for each in self._labels)
        return (
            FREE_TEXT if self._has_labels and (is_wordy or len(self._labels) > MAX_LABELS) else None
        )

    @cached_property
    def labels(self) -> list[str]:
        if not self._has_labels:
            return [str(point) for point in self._scale] or list(YES_NO)
        for known in (PASS_FAIL, YES_NO, *self.label_sets):
            if self._labels.keys() <= set(map(fold, known)):
                return [*known[:2], *(each for each in known[2:] if fold(each) in self._labels)]
        own = sorted(self._labels.values())
        return own if len(own) > 1 else [*own, f"not {own[0]}"]

    @cached_property
    def scoring(self) -> dict[str, Any] | None:
        """Set where the judge's numbers are measured, and not its labels."""
        if not self._has_labels:
            is_continuous = not (self._scale or self._scores <= {0, 1})
            return {"positive": YES_NO[0], "threshold": "auto"} if is_continuous else None
        (threshold, *others) = self._thresholds
        if threshold is None or others or self._scores <= {0, 1} or self._labelled < self.verdicts:
            return None
        return {"positive": PASS_FAIL[0], "threshold": threshold}

    @property
    def question(self) -> dict[str, Any]:
        sides, own_sides = tuple(self.labels[:2]), [each[:2] for each in self.label_sets]
        asks = {PASS_FAIL: ASK_PASS, YES_NO: ASK_YES}.get(tuple(self.labels), ASK_LABEL_FOR)
        asks = ASK_RATING if self._scale else ASK_IS if sides in own_sides else asks
        if built_in := self._built_in:
            asks = ASK_BY_GUIDELINES if self.rubrics else built_in
        question: dict[str, Any] = {
            "annotation_type": "likert" if self._scale else "radio",
            "name": self.name,
            "description": str(asks(metric=self.name, label=sides[0])),
            "labels": explained(self.labels),
        }
        if len(self.rubrics) == 1:
            (question["guidelines"],) = self.rubrics
        if sides in (PASS_FAIL, *own_sides):
            question["failing_label"] = self.labels[1]
        return question

    @property
    def has_known_question(self) -> bool:
        return bool(self.rubrics or self._built_in)

    @property
    def read_as(self) -> Message:
        if self.scoring:
            threshold = self.scoring["threshold"]
            return AS_SCORES if threshold == "auto" else AS_CUT_SCORES(threshold=threshold)
        if self._scale:
            return AS_A_SCALE(low=self._scale[0], high=self._scale[-1])
        return AS_LABELS(labels=self.labels)

    def label_of(self, grade: Grade) -> str | None:
        """None where the grade is none of the question's labels."""
        if grade.label is not None:
            return next((each for each in self.labels if fold(each) == fold(grade.label)), None)
        score = None if grade.score is None else round(grade.score, DECIMALS)
        if self._scale:
            return next((str(point) for point in self._scale if point == score), None)
        is_binary = tuple(self.labels) in (PASS_FAIL, YES_NO) and score in (0, 1)
        return self.labels[score == 0] if is_binary else None

    @property
    def _built_in(self) -> Message | None:
        """A built-in judge that gives other labels than its own was asked something else."""
        has_own_labels = any(self.labels[:2] == [*each[:2]] for each in self.label_sets)
        return self.built_in_question if has_own_labels else None

    @property
    def _has_labels(self) -> bool:
        return 2 * self._labelled >= self.verdicts

    @cached_property
    def _scale(self) -> range:
        """Empty unless every score is a small whole number. Tools do not record a scale's ends."""
        if (
            self._has_labels
            or self._scores <= {0, 1}
            or self._scores - set(range(LONGEST_SCALE + 1))
        ):
            return range(0)
        return range(0 if 0 in self._scores else 1, (5 if max(self._scores) <= 5 else 10) + 1)

    def _add_verdict(self, grade: Grade) -> None:
        self.verdicts += 1
        self.graders[grade.by] = None
        self._labelled += grade.label is not None
        self._note_label(grade)
        score, threshold = grade.score, grade.threshold
        if score is not None and len(self._scores) <= LONGEST_SCALE + 1:
            self._scores.add(round(score, DECIMALS))
        explains = (
            score is not None
            and threshold is not None
            and grade.label == PASS_FAIL[score < threshold]
        )
        self._thresholds.add(threshold if explains else None)

    def _note_label(self, grade: Grade) -> None:
        if grade.label is not None and len(self._labels) <= MAX_LABELS:
            self._labels.setdefault(fold(grade.label), grade.label.strip())


def explained(labels: Iterable[str]) -> list[str | dict[str, str]]:
    """The labels that Blindcal names are English, so any other language gets them as meanings."""
    meanings = {label: str(MEANINGS.get(label, label)) for label in labels}
    return [
        label if meaning == label else {"name": label, "tooltip": meaning}
        for label, meaning in meanings.items()
    ]
