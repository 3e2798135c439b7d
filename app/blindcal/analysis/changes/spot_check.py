"""Whether a judge still does as well as at its last full calibration."""

from typing import Literal

from blindcal.analysis.base import Finding
from blindcal.analysis.by_section import measure_agreement
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.stats.figure import Figure


class SpotCheckResult(Finding):
    outcome: Literal["no_baseline", "unfinished", "fell", "no_clear_fall"]
    run: int | None
    before: Figure | None
    change: Figure | None


def measure_spot_check(question: Question, judge: JudgeFacts) -> SpotCheckResult | None:
    if question.evidence.sample.strategy != "spot_check":
        return None
    baseline = question.evidence.baselines.get((question.scheme.name, judge.name))
    if baseline is None:
        return SpotCheckResult(outcome="no_baseline", run=None, before=None, change=None)
    change = measure_agreement(question, judge).accuracy_all.minus(baseline.accuracy)
    sign = None if question.gold_design.gap else change.sign
    return SpotCheckResult(
        outcome="unfinished" if sign is None else "fell" if sign < 0 else "no_clear_fall",
        run=baseline.run_number,
        before=baseline.accuracy,
        change=change,
    )
