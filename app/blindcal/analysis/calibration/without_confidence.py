"""What calibration and auto-accept say of a judge that gives scores: nothing, and why."""

from blindcal.analysis.calibration.auto_accept import (
    Accepted,
    AutoAccept,
    FrozenChoices,
    Recalibrated,
    VerifiedThreshold,
    measure_auto_accept,
)
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.messages import message
from blindcal.stats.figure import Figure

NO_CONFIDENCE = message(
    "score_is_no_confidence",
    "A score is not the chance that a verdict is correct, so this judge has no confidence to "
    "calibrate or to auto-accept by.",
)
UNKNOWN = Figure(note=NO_CONFIDENCE)


def measure_confidence(question: Question, judge: JudgeFacts) -> AutoAccept:
    if not question.gives_scores(judge):
        return measure_auto_accept(question, judge)
    wanted = question.config.calibration
    return AutoAccept(
        ece=UNKNOWN,
        ece_floor=UNKNOWN,
        brier=UNKNOWN,
        self_consistency=UNKNOWN,
        score_variance=UNKNOWN,
        never_varied=None,
        note=NO_CONFIDENCE,
        bins=[],
        levels=[],
        at_threshold=Accepted(threshold=wanted.threshold, coverage=UNKNOWN, error=UNKNOWN),
        certified=VerifiedThreshold(
            max_error=wanted.max_error,
            risk=wanted.risk,
            status="withheld",
            reason=NO_CONFIDENCE,
            threshold=None,
        ),
        recalibration=Recalibrated(note=NO_CONFIDENCE),
    )


def try_frozen_choices(question: Question, judge: JudgeFacts, chosen: AutoAccept) -> FrozenChoices:
    if question.gives_scores(judge):
        return FrozenChoices(at_threshold=chosen.at_threshold, recalibrated=None)
    return chosen.tried_on(question, judge)
