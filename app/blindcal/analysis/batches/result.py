"""What is known of a batch. Serialised, it is `batch.json`. It holds no item's verdict."""

from datetime import datetime
from typing import Literal

from blindcal.analysis.base import Finding
from blindcal.analysis.rates import Rate
from blindcal.messages import Message
from blindcal.stats.figure import Figure

CarryOver = Literal["untested", "no_change_seen", "changed"]
ErrorMeasure = Literal["sensitivity", "false_alarm_rate", "rated_too_high", "rated_too_low"]


class ErrorShift(Finding):
    """One error rate, among the labelled items that have a verdict."""

    measure: ErrorMeasure
    label: str | None
    """Null on a rating scale."""
    then: Figure
    """In the calibration."""
    now: Figure
    """In this batch."""


class BatchJudge(Finding):
    rates: dict[str, Rate]
    """By label. A corrected figure's note says what it assumes, or why it is null."""
    mean_rating: Rate | None
    """On a rating scale."""
    corrected_from: Literal["new_labels", "calibration"] | None
    """`calibration` means carried over: it assumes that the judge errs as it did then."""
    new_labels: int
    """The items of this batch that have a human label."""
    carry_over: CarryOver
    """Whether the judge errs as it did in calibration. `no_change_seen` is no proof of that."""
    note: Message
    """`carry_over`, in words."""
    without_verdict: int
    """The items on which the judge gave no verdict."""
    errors: list[ErrorShift] = []
    """Empty until the check has run."""
    direction: Message | None = None
    """Which way the errors moved, if they changed."""
    stale: Message | None = None
    """Why the calibration is stale by now, if it is."""


class BatchQuestion(Finding):
    flagged_label: str | None
    """The label to watch unless another is chosen: the failing label, or else the rarest."""
    judges: dict[str, BatchJudge]


class BatchResult(Finding):
    name: str
    items: int
    added_at: datetime
    run: int
    """The number of the run that judged it."""
    calibration_run: int | None
    sample_size: int
    """The items that people are asked to label, or that have imported labels."""
    labelled: int
    """Those of them that have all their labels."""
    is_final: bool
    """False while its sample is being labelled."""
    repeats: str | None = None
    """The earlier batch that has the same items and judges. This one is then no new evidence."""
    schemes: dict[str, BatchQuestion]

    @property
    def changed(self) -> list[tuple[str, str]]:
        """The names of each question and judge on which the errors differ from the calibration."""
        return [
            (scheme, name)
            for scheme, question in self.schemes.items()
            for name, judge in question.judges.items()
            if judge.carry_over == "changed"
        ]
