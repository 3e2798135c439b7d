"""The judges of one table whose columns hold scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from blindcal.config.scores import BAD_THRESHOLD
from blindcal.errors import InputError
from blindcal.formats.failure_marks import codes_among_scores
from blindcal.formats.label_matching import (
    QUOTED,
    LabelMatching,
    PossibleFailures,
    UnclearLabels,
    plain,
)
from blindcal.formats.score_columns import Cells, mapped_score, score_in, usually_high
from blindcal.messages import Message, message, plural

MOST_NAMED = 8

AS_SCORES = message(
    "sheet_as_scores", "Read {columns:and} as scores. A high score means “{positive}”."
)
AS_RANKS = message(
    "sheet_as_ranks", "Read {columns:and} as scores, which are compared with the ratings by rank."
)
NO_SCORE = plural(
    "sheet_cells_without_score",
    "{count:,} cell of {column} holds no number, and counts as a missing verdict.",
    "{count:,} cells of {column} hold no number, and count as missing verdicts.",
)
OTHER_SCORES = message(
    "sheet_other_scores", "  - the other scores of {column} run from {low:g} to {high:g}"
)
NO_SCORES = message(
    "sheet_no_scores",
    "The positive label and the threshold were not used, as no judge's column holds scores.",
)
NOT_TWO_LABELS = message(
    "sheet_scores_need_two_labels",
    "The numbers in {columns:and} look like scores. A score needs exactly two labels or a rating "
    "scale, but the labels are: {labels:commas}.",
)
NO_CUT = message(
    "sheet_scale_has_no_threshold",
    "On a rating scale, a score is compared by rank. Leave out the positive label and the "
    "threshold, or map the ratings to two labels.",
)
WHICH_IS_HIGH = message(
    "sheet_positive_missing",
    "The numbers in {columns:and} are scores. Does a high score mean “{first}” or “{second}”?",
)
NOT_A_LABEL = message(
    "sheet_positive_unknown",
    "“{positive}” is not one of the labels. Does a high score mean “{first}” or “{second}”?",
)


class UnclearDirection(UnclearLabels):
    """Each interface adds its own way to name the positive label."""


@dataclass(frozen=True)
class SheetScores:
    cells: Cells
    labels: LabelMatching
    """Of the other columns."""
    mapping: Sequence[tuple[str, str]]
    positive: str | None
    threshold: float | str | None

    @cached_property
    def written(self) -> dict[str, list[str]]:
        """By column, each row's score as text."""
        meanings = {plain(written): plain(meant) for written, meant in self.mapping}
        return {
            column: [mapped_score(cell, meanings) for cell in cells]
            for column, cells in self.cells.items()
        }

    @property
    def choices(self) -> list[str]:
        return [self.labels.spelt[label] for label in sorted(self.labels.counts())]

    @property
    def usually_high(self) -> str | None:
        return usually_high(self.choices)

    @cached_property
    def codes(self) -> dict[str, list[str]]:
        """By column, the numbers that may stand for a failed call, before any mapping."""
        scores = {c: {score_in(cell) for cell in cells} for c, cells in self.cells.items()}
        return {
            column: [*map(plain, sorted(codes_among_scores([n for n in own if n is not None])))]
            for column, own in scores.items()
        }

    def check_failures(self) -> None:
        mapped = {plain(written) for written, _ in self.mapping}
        for column, codes in self.codes.items():
            if unclear := [code for code in codes if code not in mapped]:
                others = (score_in(each) for each in self.cells[column] if plain(each) not in codes)
                rest = [score for score in others if score is not None]
                span = OTHER_SCORES(column=column, low=min(rest), high=max(rest))
                raise PossibleFailures(unclear, [span])

    def settings(self, *, is_scale: bool) -> dict[str, dict[str, object]]:
        """For `judge_calibration.scores`."""
        if not self.cells:
            return {}
        if is_scale and (self.positive or self._threshold() != "auto"):
            raise InputError(NO_CUT)
        own: dict[str, object] = {"positive": None if is_scale else self._high_label()}
        return dict.fromkeys(self.cells, own | {"threshold": self._threshold()})

    def notes(self, *, is_scale: bool) -> Iterator[Message]:
        if columns := list(self.cells):
            if is_scale:
                yield AS_RANKS(columns=columns)
            else:
                yield AS_SCORES(columns=columns, positive=self._high_label())
        elif self.positive or self.threshold is not None:
            yield NO_SCORES
        for column, texts in self.written.items():
            if count := sum(score_in(text) is None for text in texts):
                yield NO_SCORE(column=column, count=count)

    def _threshold(self) -> float | str:
        if self.threshold is None or plain(self.threshold) == "auto":
            return "auto"
        if (number := score_in(self.threshold)) is None:
            raise InputError(BAD_THRESHOLD)
        return number

    def _high_label(self) -> str:
        labels, columns = self.choices, list(self.cells)
        if len(labels) != 2:
            named: list[str] = [QUOTED(label=label) for label in labels[:MOST_NAMED]]
            named += ["…"] * (len(labels) > MOST_NAMED)
            problem = NOT_TWO_LABELS(columns=columns, labels=named)
            raise (UnclearLabels if len(labels) > 2 else InputError)(problem)
        sides = {"first": labels[0], "second": labels[1]}
        if not self.positive:
            if high := self.usually_high:
                return high
            raise UnclearDirection(WHICH_IS_HIGH(columns=columns, **sides))
        if (meant := self.labels.label(self.positive)) not in self.labels.counts():
            raise UnclearDirection(NOT_A_LABEL(positive=self.positive, **sides))
        return self.labels.spelt[meant]
