"""How a judge's errors moved between its calibration and a batch: which way, and how far."""

from collections.abc import Iterator

import numpy as np

from blindcal.analysis.batches.errors import ThenAndNow, can_carry, is_exclusive
from blindcal.analysis.batches.result import ErrorMeasure, ErrorShift
from blindcal.analysis.question import Comparison
from blindcal.answer_names import answer_name
from blindcal.messages import Message, message, sentences
from blindcal.schemes.base import Scheme
from blindcal.stats.figure import Figure
from blindcal.stats.proportion import proportion

FELL_OR_ROSE: dict[ErrorMeasure, tuple[Message, Message]] = {
    "sensitivity": (
        message("batch_sensitivity_fell", "Its sensitivity for “{label}” fell."),
        message("batch_sensitivity_rose", "Its sensitivity for “{label}” rose."),
    ),
    "false_alarm_rate": (
        message("batch_false_alarms_fell", "Its false-alarm rate for “{label}” fell."),
        message("batch_false_alarms_rose", "Its false-alarm rate for “{label}” rose."),
    ),
    "rated_too_high": (
        message("batch_too_high_fell", "It rated too high less often."),
        message("batch_too_high_rose", "It rated too high more often."),
    ),
    "rated_too_low": (
        message("batch_too_low_fell", "It rated too low less often."),
        message("batch_too_low_rose", "It rated too low more often."),
    ),
}
MOST_NAMED = 3


def measure_shifts(both: ThenAndNow, flagged_label: str | None) -> list[ErrorShift]:
    scheme = both.now.scheme
    # Of two labels, each mirrors the other.
    is_mirrored = is_exclusive(scheme) and can_carry(scheme) and flagged_label
    labels = [str(flagged_label)] if is_mirrored else scheme.label_names
    then, now = (dict(_error_rates(scheme, each, labels)) for each in (both.old, both.new))
    return [
        ErrorShift(measure=measure, label=label, then=figure, now=now[measure, label])
        for (measure, label), figure in then.items()
    ]


def measures_of(scheme: Scheme) -> tuple[ErrorMeasure, ErrorMeasure]:
    if scheme.ratings:
        return "rated_too_high", "rated_too_low"
    return "sensitivity", "false_alarm_rate"


def direction_of(shifts: list[ErrorShift]) -> Message | None:
    """Names the clear shifts or, if none is clear alone, the one that comes nearest."""
    moved = [each for each in shifts if _clarity(each)]
    moved.sort(key=lambda each: -abs(_clarity(each)))
    named = [each for each in moved if abs(_clarity(each)) > 1][:MOST_NAMED] or moved[:1]
    parts = [
        FELL_OR_ROSE[e.measure][_clarity(e) > 0](label=answer_name(str(e.label))) for e in named
    ]
    return sentences(*parts) if parts else None


def _clarity(shift: ErrorShift) -> float:
    """The difference, in units of its interval's arm towards 0."""
    gap = shift.now.minus(shift.then)
    if not gap.value or gap.low is None or gap.high is None:
        return 0
    arm = gap.value - gap.low if gap.value > 0 else gap.high - gap.value
    return gap.value / max(arm, 1e-9)


def _error_rates(
    scheme: Scheme, compared: Comparison, labels: list[str]
) -> Iterator[tuple[tuple[ErrorMeasure, str | None], Figure]]:
    said, design = [each.label for each in compared.verdicts], compared.design
    if points := scheme.ratings:
        gaps = np.array([points[s] - points[g] for s, g in zip(said, compared.gold, strict=True)])
        yield ("rated_too_high", None), proportion(gaps > 0, design)
        yield ("rated_too_low", None), proportion(gaps < 0, design)
        return
    for label in labels:
        holds, says_so = (
            np.array([label in scheme.labels_in(each) for each in answers], bool)
            for answers in (compared.gold, said)
        )
        yield ("sensitivity", label), proportion(says_so[holds], design[holds])
        yield ("false_alarm_rate", label), proportion(says_so[~holds], design[~holds])
