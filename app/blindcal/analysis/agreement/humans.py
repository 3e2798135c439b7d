"""Whether the people are consistent enough to measure a judge against."""

from collections import defaultdict
from statistics import median

import numpy as np

from blindcal.analysis.agreement.others import against_the_others
from blindcal.analysis.agreement.raters import HumanAgreement
from blindcal.analysis.base import Finding
from blindcal.analysis.question import Question
from blindcal.analysis.systems.ranking import SystemRatings
from blindcal.messages import message
from blindcal.stats.figure import Figure, Floats
from blindcal.stats.means import pooled_share

FIRM = 0.6
"""Conventional, for a run that requires no level of its judges."""
SLIGHT = 0.4
ALONE = message("rater_shares_nothing", "Nobody else labelled their items.")


class RaterRecord(Finding):
    labels: int
    agreement: Figure
    median_seconds: float | None


class Humans(HumanAgreement, SystemRatings):
    level: Figure
    """Their agreement on the scale of the judges' headline figure."""
    is_shaky: bool | None
    raters: dict[str, RaterRecord]

    @property
    def agree_by_chance(self) -> bool:
        """F1 does not allow for chance, so one common label can make it look high."""
        alpha = self.krippendorff_alpha.high
        return self.f1 is not None and alpha is not None and alpha < SLIGHT


def measure_humans(question: Question, agreement: HumanAgreement, ratings: SystemRatings) -> Humans:
    required = question.config.requirements
    level, least = agreement.krippendorff_alpha, required.min_kappa
    if agreement.f1:
        level, least = agreement.f1, required.min_f1
    return Humans(
        **agreement.set_fields,
        **ratings.set_fields,
        level=level,
        is_shaky=None if level.value is None else level.value < min(least or FIRM, FIRM),
        raters=_each_rater(question),
    )


def _each_rater(question: Question) -> dict[str, RaterRecord]:
    credit = question.scheme.credit
    agreed: dict[str, Floats] = defaultdict(lambda: np.zeros((2, len(question.answers))))
    seconds = defaultdict(list)
    for place, answers in enumerate(question.answers.values()):
        for own, credits in zip(answers, against_the_others(answers, credit), strict=True):
            agreed[own.rater][:, place] = credits, len(answers) - 1
            if own.seconds is not None:
                seconds[own.rater].append(own.seconds)

    def with_others(rater: str) -> Figure:
        matching, pairs = agreed[rater]
        return pooled_share(matching, pairs, question.design, ALONE)

    return {
        rater: RaterRecord(
            labels=len(given),
            agreement=with_others(rater),
            median_seconds=median(seconds[rater]) if seconds[rater] else None,
        )
        for rater, given in question.by_person.items()
    }
