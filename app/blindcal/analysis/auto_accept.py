"""When a judge can act alone: which of its verdicts are safe to accept without a person."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from blindcal.analysis.confidence import measure_variation
from blindcal.analysis.question import Comparison, Question
from blindcal.stats.calibration import calibration_errors
from blindcal.stats.means import mean
from blindcal.stats.proportion import proportion
from blindcal.stats.recalibration import FOLDS, recalibrate
from blindcal.stats.selective import certify, has_even_weights, items_to_certify, select

FEWEST_TO_RECALIBRATE = 30


def measure_autonomy(question: Question, comparison: Comparison) -> dict[str, Any]:
    confidence, right, design = comparison.confidence, comparison.right, comparison.design
    threshold = question.config.calibration.threshold
    levels = [
        {
            "confidence": float(level),
            "accuracy": proportion(right[confidence == level], design[confidence == level]),
        }
        for level in np.unique(confidence)[::-1]
    ]
    return {
        **measure_variation(question, comparison.judge),
        "levels": levels,
        "at_threshold": _accepting(comparison, threshold),
        "certified": _certified(question, comparison),
        "recalibration": _recalibration(question, comparison),
    }


def with_frozen_choices(
    question: Question, comparison: Comparison, chosen: Mapping[str, Any]
) -> dict[str, Any]:
    """How a threshold and a recalibration that were chosen on other items do on these."""
    threshold = chosen["certified"]["threshold"] or chosen["at_threshold"]["threshold"]
    found: dict[str, Any] = {
        "at_threshold": _accepting(comparison, threshold),
        "recalibrated": None,
    }
    if chances := chosen["recalibration"].get("chances"):
        levels, fitted = np.array(
            [[each["confidence"], each["chance"]] for each in chances[::-1]]
        ).T
        stated = np.interp(comparison.confidence, levels, fitted)
        n_bins = question.config.calibration.n_bins
        found["recalibrated"] = calibration_errors(
            stated, comparison.right, comparison.design, n_bins
        )
    return found


def _accepting(comparison: Comparison, threshold: float) -> dict[str, Any]:
    """Coverage is of all gold items, so an item without a verdict goes to a person."""
    confidence = comparison.over_all_gold(comparison.confidence) - ~comparison.answered
    right = comparison.over_all_gold(comparison.right)
    selection = select(confidence, right, comparison.gold_design, threshold)
    return {"threshold": threshold, **selection._asdict()}


def _certified(question: Question, comparison: Comparison) -> dict[str, Any]:
    wanted = question.config.calibration
    none = {"max_error": wanted.max_error, "risk": wanted.risk, "threshold": None}
    if reason := _why_withheld(question, comparison):
        return none | {"status": "withheld", "reason": reason}
    threshold = certify(
        comparison.confidence, comparison.right, comparison.design, wanted.max_error, wanted.risk
    )
    is_constant = len({repr(each.label) for each in comparison.verdicts}) == 1
    if threshold is not None and is_constant and not comparison.right.all():
        reason = "It gave one answer to every item, and errs seldom only because others are rare."
        return none | {"status": "withheld", "reason": reason}
    if threshold is not None:
        return none | {"status": "certified", "reason": None} | _accepting(comparison, threshold)
    surest = comparison.confidence == comparison.confidence.max()
    reason = (
        f"Its surest verdicts are wrong on {(~comparison.right[surest]).sum():,} of "
        f"{surest.sum():,} items. Certifying takes "
        f"{items_to_certify(wanted.max_error, wanted.risk)} independent items with no error, "
        "and more if there are errors."
    )
    return none | {"status": "none", "reason": reason}


def _why_withheld(question: Question, comparison: Comparison) -> str | None:
    if not comparison.keys:
        return "No item has both a gold label and a verdict."
    if question.evidence.interim:
        return "Labelling is still open, and testing again after each label would void the promise."
    if not question.is_known_random:
        return "The imported labels are not known to be a random sample."
    if question.has_many_ties:
        return "People tied on too many items, so the promise would cover only the easy ones."
    if not has_even_weights(comparison.design):
        return "The test needs items drawn with equal chances, and this sample's weights differ."
    return comparison.design.gap


def _recalibration(question: Question, comparison: Comparison) -> dict[str, Any]:
    confidence, right, design = comparison.confidence, comparison.right, comparison.design
    if len(design) < FEWEST_TO_RECALIBRATE or design.group_count < FOLDS:
        return {"note": f"It takes {FEWEST_TO_RECALIBRATE} items, from at least {FOLDS} groups."}
    if np.ptp(confidence) == 0:
        return {"note": "Confidence never varies, so there is nothing to recalibrate."}
    votes = np.array([len(verdict.votes) for verdict in comparison.verdicts])
    fitted = recalibrate(confidence, votes, right, design)
    errors = calibration_errors(
        fitted.out_of_fold, right, design, question.config.calibration.n_bins
    )
    return {
        "note": None,
        "ece": errors["ece"],
        "brier": errors["brier"],
        "constant_brier": mean((fitted.constant - right) ** 2, design),
        "chances": [
            {
                "confidence": float(level),
                "chance": float(fitted.refitted[confidence == level].mean()),
            }
            for level in np.unique(confidence)[::-1]
        ],
    }
