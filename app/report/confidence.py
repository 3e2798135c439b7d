"""How well a judge's vote share foretells that its verdict is right."""

from typing import Any

import numpy as np

from app.report.question import Comparison, Question
from app.stats.calibration import calibration_errors, reliability
from app.stats.design import Design
from app.stats.figure import Flags, Floats


def measure_confidence(question: Question, comparison: Comparison, right: Flags) -> dict[str, Any]:
    confidence = np.array([verdict.confidence for verdict in comparison.verdicts], float)
    votes = {len(verdict.votes) for verdict in comparison.verdicts}
    note = _caveat(votes, always_sure=bool((confidence == 1).all()))
    return calibrate(question, confidence, right, comparison.design) | {"note": note}


def calibrate(
    question: Question, stated: Floats, happened: Flags, design: Design
) -> dict[str, Any]:
    """How well vote shares foretell any event."""
    n_bins = question.evidence.settings.judge_calibration.calibration.n_bins
    return {
        **calibration_errors(stated, happened, design, n_bins),
        "bins": reliability(stated, happened, design, n_bins),
    }


def _caveat(votes: set[int], *, always_sure: bool) -> str | None:
    if votes == {1}:
        return (
            "With one vote an item, confidence is always 1, so calibration means little: "
            "ECE and Brier only repeat the error rate."
        )
    if votes and always_sure:
        return (
            "The votes on an item never differed, so confidence is always 1 and calibration "
            "means little. Check that the temperature is above 0 and that the provider honours it."
        )
    if len(votes) > 1:
        return (
            f"Items have from {min(votes)} to {max(votes)} votes, so equal confidence does not "
            "always rest on equal evidence."
        )
    return None
