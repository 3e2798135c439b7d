"""Which of a judge's verdicts are safe to accept without a person."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from blindcal.analysis.base import Finding
from blindcal.analysis.calibration.confidence import (
    Calibration,
    CalibrationErrors,
    Source,
    Variation,
    measure_variation,
    source_of,
)
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Comparison, Question
from blindcal.analysis.sections import section_for
from blindcal.messages import Message, message
from blindcal.stats.calibration import calibration_errors
from blindcal.stats.design import Design
from blindcal.stats.figure import Figure, Flags, Floats
from blindcal.stats.means import mean
from blindcal.stats.proportion import proportion
from blindcal.stats.recalibration import FOLDS, recalibrate
from blindcal.stats.selective import (
    FEW_LEVELS,
    FEWEST_AT_A_FINE_LEVEL,
    ROUNDING,
    certify,
    has_even_weights,
    items_to_certify,
    select,
)

FEWEST_TO_RECALIBRATE = 30
# Probabilities are all different, so they are shown in ranges and tested at round thresholds.
RANGES = np.array([0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999])
THRESHOLDS = np.r_[-1, np.arange(1, 100) / 100, 0.999, 0.9999]  # -1 is never accepted
VOTES_IN_A_PROBABILITY = 10_000
"""Recalibration moves a share of few votes away from 0 and 1. A probability barely needs that."""
NEAR_CERTAIN, NEARLY_ALL = 0.99, 0.9

ONE_ANSWER = message(
    "auto_accept_one_answer",
    "It gave the same answer to every item. It is seldom wrong only because other labels are rare.",
)
TOO_MANY_ERRORS = message(
    "auto_accept_too_many_errors",
    "Its most confident verdicts are wrong on {wrong:,} of {surest:,} items. Verifying a threshold "
    "takes {needed} independent items with no error, and more if there are errors.",
)
NOTHING_COMPARED = message("auto_accept_no_items", "No item has both a human label and a verdict.")
NO_CONFIDENCE = message(
    "auto_accept_no_confidence", "No verdict on a labelled item has a confidence."
)
SOME_WITHOUT = message(
    "logprobs_some_unusable",
    "{without:,} of {total:,} verdicts have no confidence, because their log-probabilities could "
    "not be matched to the labels. They are left out of calibration, and are never auto-accepted. "
    "Short labels that start with different letters work best.",
)
ALWAYS_CERTAIN = message(
    "logprobs_near_certain",
    "{certain:,} of {total:,} verdicts are at least 99% confident. If the judge reasons before it "
    "answers, that is expected even where it is wrong, and several votes may tell you more.",
)
STILL_OPEN = message(
    "auto_accept_interim",
    "Labelling is still open, and testing again after each label would make the test unreliable.",
)
NOT_RANDOM = message(
    "auto_accept_not_random", "The imported labels are not known to be a random sample."
)
TUNED = message(
    "auto_accept_tuned",
    "The judge was tuned on these labels, so they understate its error rate. "
    "Label a fresh blind sample to verify a threshold.",
)
MANY_TIES = message(
    "auto_accept_many_ties",
    "The raters were evenly split on too many items, so the test would cover only the easy ones.",
)
UNEVEN = message(
    "auto_accept_uneven_weights",
    "The test needs items drawn with equal chances, and this sample's weights differ.",
)
TOO_FEW = message("recalibration_too_few", "It takes {items} items, from at least {groups} groups.")
TOO_FEW_ITEMS = message(
    "recalibration_too_few_items", "It takes {items} labelled items with a verdict."
)
NEVER_VARIES = message(
    "recalibration_constant", "Confidence never varies, so there is nothing to recalibrate."
)


class ConfidenceLevel(Finding):
    confidence: float
    up_to: float | None = None
    """From log-probabilities, a level is the range from `confidence` up to this."""
    accuracy: Figure


class Accepted(Finding):
    """The share of items with at least this confidence, and the error rate among them."""

    threshold: float
    coverage: Figure
    error: Figure


class VerifiedThreshold(Finding):
    max_error: float
    risk: float
    status: Literal["certified", "none", "withheld"]
    reason: Message | None
    threshold: float | None
    coverage: Figure | None = None
    error: Figure | None = None


class FittedChance(Finding):
    confidence: float
    chance: float


class Recalibrated(Finding):
    note: Message | None
    """Why there is none."""
    ece: Figure | None = None
    brier: Figure | None = None
    constant_brier: Figure | None = None
    chances: list[FittedChance] = []


class FrozenChoices(Finding):
    """How a threshold and a recalibration that were chosen on other items do on these."""

    at_threshold: Accepted
    recalibrated: CalibrationErrors | None


@dataclass(frozen=True)
class Confidences:
    """The compared verdicts that have a confidence."""

    source: Source
    values: Floats
    right: Flags
    design: Design
    votes: list[int]

    @classmethod
    def of(cls, question: Question, comparison: Comparison) -> Self:
        known = ~np.isnan(comparison.confidence)
        votes = [len(each.votes) for each in comparison.verdicts if each.confidence is not None]
        source = source_of(question, comparison.judge)
        return cls(
            source,
            comparison.confidence[known],
            comparison.right[known],
            comparison.design[known],
            votes,
        )

    def rounded_down_to(self, steps: Floats) -> Floats:
        """Shares of votes are few already, and stay as they are."""
        if self.source == "votes":
            return self.values
        return steps[np.searchsorted(steps, self.values + ROUNDING, side="right") - 1]

    @property
    def levels(self) -> list[tuple[float, Flags]]:
        """Each level with its verdicts, the highest first."""
        levels = self.rounded_down_to(RANGES)
        return [(level, levels == level) for level in np.unique(levels)[::-1]]


class AutoAccept(Variation, Calibration):
    source: Source = "votes"
    """Whether confidence is a share of votes, or comes from log-probabilities or a jury's fit."""
    without_confidence: int = 0
    """Verdicts on labelled items whose log-probabilities gave no confidence."""
    levels: list[ConfidenceLevel]
    at_threshold: Accepted
    certified: VerifiedThreshold
    recalibration: Recalibrated

    def tried_on(self, question: Question, judge: JudgeFacts) -> FrozenChoices:
        comparison, recalibrated = question.compare(judge), None
        if chances := self.recalibration.chances[::-1]:
            levels, fitted = np.array([[each.confidence, each.chance] for each in chances]).T
            known = Confidences.of(question, comparison)
            stated = np.interp(known.values, levels, fitted)
            n_bins = question.config.calibration.n_bins
            errors = calibration_errors(stated, known.right, known.design, n_bins)
            recalibrated = CalibrationErrors(**errors)
        threshold = self.certified.threshold or self.at_threshold.threshold
        return FrozenChoices(
            at_threshold=_accepting(comparison, threshold), recalibrated=recalibrated
        )


def measure_auto_accept(question: Question, judge: JudgeFacts) -> AutoAccept:
    comparison = question.compare(judge)
    known = Confidences.of(question, comparison)
    fields = measure_variation(question, judge).set_fields
    if known.source == "jury":
        fields["source"] = known.source
    if known.source == "logprobs":
        without = len(comparison.keys) - len(known.values)
        fields |= {
            "source": known.source,
            "without_confidence": without,
            "note": _note(known, without),
        }
    return AutoAccept(
        **section_for(question.scheme.kind).measure_calibration(question, comparison).set_fields,
        **fields,
        levels=[_level(known, level, inside) for level, inside in known.levels],
        at_threshold=_accepting(comparison, question.config.calibration.threshold),
        certified=_verified(question, comparison, known),
        recalibration=_recalibration(question, known),
    )


def _note(known: Confidences, without: int) -> Message | None:
    total, certain = len(known.values), int((known.values >= NEAR_CERTAIN).sum())
    if without:
        return SOME_WITHOUT(without=without, total=total + without)
    return ALWAYS_CERTAIN(certain=certain, total=total) if certain > NEARLY_ALL * total else None


def _level(known: Confidences, level: float, inside: Flags) -> ConfidenceLevel:
    accuracy = proportion(known.right[inside], known.design[inside])
    if known.source == "votes":
        return ConfidenceLevel(confidence=level, accuracy=accuracy)
    up_to = min(RANGES[level < RANGES], default=1)
    return ConfidenceLevel(confidence=level, up_to=up_to, accuracy=accuracy)


def _accepting(comparison: Comparison, threshold: float) -> Accepted:
    """Coverage is of all gold items, so an item without a confidence goes to a person."""
    stated = np.nan_to_num(comparison.confidence, nan=-1)
    confidence = comparison.over_all_gold(stated) - ~comparison.answered
    right = comparison.over_all_gold(comparison.right)
    coverage, error = select(confidence, right, comparison.gold_design, threshold)
    return Accepted(threshold=threshold, coverage=coverage, error=error)


def _verified(question: Question, comparison: Comparison, known: Confidences) -> VerifiedThreshold:
    max_error, risk = question.config.calibration.max_error, question.config.calibration.risk

    def without_one(status: Literal["none", "withheld"], reason: Message) -> VerifiedThreshold:
        return VerifiedThreshold(
            max_error=max_error, risk=risk, status=status, reason=reason, threshold=None
        )

    if reason := _why_withheld(question, comparison):
        return without_one("withheld", reason)
    confidence, right = known.rounded_down_to(THRESHOLDS), known.right
    threshold = certify(confidence, right, known.design, max_error, risk)
    if threshold is None:
        fewest = FEWEST_AT_A_FINE_LEVEL if len(np.unique(confidence)) > FEW_LEVELS else 1
        surest = right[confidence >= np.sort(confidence)[-fewest:][0]]  # those that were tested
        needed = max(items_to_certify(max_error, risk), fewest)
        reason = TOO_MANY_ERRORS(wrong=int((~surest).sum()), surest=len(surest), needed=needed)
        return without_one("none", reason)
    if len({repr(each.label) for each in comparison.verdicts}) == 1 and not right.all():
        return without_one("withheld", ONE_ANSWER)
    accepted = _accepting(comparison, threshold).set_fields
    return VerifiedThreshold(
        max_error=max_error, risk=risk, status="certified", reason=None, **accepted
    )


def _why_withheld(question: Question, comparison: Comparison) -> Message | None:
    if not comparison.keys:
        return NOTHING_COMPARED
    if np.isnan(comparison.confidence).all():
        return NO_CONFIDENCE
    if question.evidence.interim:
        return STILL_OPEN
    if not question.is_known_random:
        return NOT_RANDOM
    if comparison.judge.name in question.evidence.tuned_judges:
        return TUNED
    if question.has_many_ties:
        return MANY_TIES
    if not has_even_weights(comparison.design):
        return UNEVEN
    return comparison.design.gap


def _recalibration(question: Question, known: Confidences) -> Recalibrated:
    confidence, right, design = known.values, known.right, known.design
    if len(design) < FEWEST_TO_RECALIBRATE:
        return Recalibrated(note=TOO_FEW_ITEMS(items=FEWEST_TO_RECALIBRATE))
    if design.group_count < FOLDS:
        return Recalibrated(note=TOO_FEW(items=FEWEST_TO_RECALIBRATE, groups=FOLDS))
    if np.ptp(confidence) == 0:
        return Recalibrated(note=NEVER_VARIES)
    is_from_votes = known.source == "votes"
    votes = np.array(known.votes if is_from_votes else [VOTES_IN_A_PROBABILITY] * len(design))
    fitted = recalibrate(confidence, votes, right, design)
    errors = calibration_errors(
        fitted.out_of_fold, right, design, question.config.calibration.n_bins
    )
    return Recalibrated(
        note=None,
        ece=errors["ece"],
        brier=errors["brier"],
        constant_brier=mean((fitted.constant - right) ** 2, design),
        chances=[
            FittedChance(
                confidence=level if is_from_votes else confidence[inside].mean(),
                chance=fitted.refitted[inside].mean(),
            )
            for level, inside in known.levels
        ],
    )
