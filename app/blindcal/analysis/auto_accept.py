"""Which of a judge's verdicts are safe to accept without a person."""

from typing import Literal

import numpy as np

from blindcal.analysis.base import Finding
from blindcal.analysis.confidence import (
    Calibration,
    CalibrationErrors,
    Variation,
    measure_variation,
)
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Comparison, Question
from blindcal.analysis.sections import section_for
from blindcal.messages import Message, message
from blindcal.stats.calibration import calibration_errors
from blindcal.stats.figure import Figure
from blindcal.stats.means import mean
from blindcal.stats.proportion import proportion
from blindcal.stats.recalibration import FOLDS, recalibrate
from blindcal.stats.selective import certify, has_even_weights, items_to_certify, select

FEWEST_TO_RECALIBRATE = 30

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
STILL_OPEN = message(
    "auto_accept_interim",
    "Labelling is still open, and testing again after each label would make the test unreliable.",
)
NOT_RANDOM = message(
    "auto_accept_not_random", "The imported labels are not known to be a random sample."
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
NEVER_VARIES = message(
    "recalibration_constant", "Confidence never varies, so there is nothing to recalibrate."
)


class ConfidenceLevel(Finding):
    confidence: float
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


class AutoAccept(Variation, Calibration):
    levels: list[ConfidenceLevel]
    at_threshold: Accepted
    certified: VerifiedThreshold
    recalibration: Recalibrated

    def tried_on(self, question: Question, judge: JudgeFacts) -> FrozenChoices:
        comparison, recalibrated = question.compare(judge), None
        if chances := self.recalibration.chances[::-1]:
            levels, fitted = np.array([[each.confidence, each.chance] for each in chances]).T
            stated = np.interp(comparison.confidence, levels, fitted)
            n_bins = question.config.calibration.n_bins
            errors = calibration_errors(stated, comparison.right, comparison.design, n_bins)
            recalibrated = CalibrationErrors(**errors)
        threshold = self.certified.threshold or self.at_threshold.threshold
        return FrozenChoices(
            at_threshold=_accepting(comparison, threshold), recalibrated=recalibrated
        )


def measure_auto_accept(question: Question, judge: JudgeFacts) -> AutoAccept:
    comparison = question.compare(judge)
    confidence, right, design = comparison.confidence, comparison.right, comparison.design
    return AutoAccept(
        **section_for(question.scheme.kind).measure_calibration(question, comparison).set_fields,
        **measure_variation(question, judge).set_fields,
        levels=[
            ConfidenceLevel(
                confidence=level,
                accuracy=proportion(right[confidence == level], design[confidence == level]),
            )
            for level in np.unique(confidence)[::-1]
        ],
        at_threshold=_accepting(comparison, question.config.calibration.threshold),
        certified=_verified(question, comparison),
        recalibration=_recalibration(question, comparison),
    )


def _accepting(comparison: Comparison, threshold: float) -> Accepted:
    """Coverage is of all gold items, so an item without a verdict goes to a person."""
    confidence = comparison.over_all_gold(comparison.confidence) - ~comparison.answered
    right = comparison.over_all_gold(comparison.right)
    coverage, error = select(confidence, right, comparison.gold_design, threshold)
    return Accepted(threshold=threshold, coverage=coverage, error=error)


def _verified(question: Question, comparison: Comparison) -> VerifiedThreshold:
    max_error, risk = question.config.calibration.max_error, question.config.calibration.risk

    def without_one(status: Literal["none", "withheld"], reason: Message) -> VerifiedThreshold:
        return VerifiedThreshold(
            max_error=max_error, risk=risk, status=status, reason=reason, threshold=None
        )

    if reason := _why_withheld(question, comparison):
        return without_one("withheld", reason)
    confidence, right = comparison.confidence, comparison.right
    threshold = certify(confidence, right, comparison.design, max_error, risk)
    if threshold is None:
        surest = right[confidence == confidence.max()]
        needed = items_to_certify(max_error, risk)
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
    if question.evidence.interim:
        return STILL_OPEN
    if not question.is_known_random:
        return NOT_RANDOM
    if question.has_many_ties:
        return MANY_TIES
    if not has_even_weights(comparison.design):
        return UNEVEN
    return comparison.design.gap


def _recalibration(question: Question, comparison: Comparison) -> Recalibrated:
    confidence, right, design = comparison.confidence, comparison.right, comparison.design
    if len(design) < FEWEST_TO_RECALIBRATE or design.group_count < FOLDS:
        return Recalibrated(note=TOO_FEW(items=FEWEST_TO_RECALIBRATE, groups=FOLDS))
    if np.ptp(confidence) == 0:
        return Recalibrated(note=NEVER_VARIES)
    votes = np.array([len(verdict.votes) for verdict in comparison.verdicts])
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
            FittedChance(confidence=level, chance=fitted.refitted[confidence == level].mean())
            for level in np.unique(confidence)[::-1]
        ],
    )
