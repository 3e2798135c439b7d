"""Whether a judge still does as well as at its last full calibration."""

from typing import Any

from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.stats.figure import Figure


def measure_spot_check(
    question: Question, judge: JudgeFacts, right: Figure
) -> dict[str, Any] | None:
    if question.evidence.sample.strategy != "spot_check":
        return None
    baseline = question.evidence.baselines.get((question.scheme.name, judge.name))
    if baseline is None:
        return {"outcome": "no_baseline", "run": None, "before": None, "change": None}
    change = right.minus(Figure(**baseline.right))
    sign = None if question.gold_design.gap else change.sign
    outcome = "unfinished" if sign is None else "fell" if sign < 0 else "no_clear_fall"
    return {
        "outcome": outcome,
        "run": baseline.run_number,
        "before": baseline.right,
        "change": change,
    }
