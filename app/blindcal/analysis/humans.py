"""Whether the people are consistent enough to measure a judge against."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import median
from typing import Any

import numpy as np

from blindcal.analysis.question import Question
from blindcal.stats.figure import Figure
from blindcal.stats.means import pooled_share

FIRM = 0.6
"""Conventional, for a run that requires no level of its judges."""


def measure_people(question: Question, humans: Mapping[str, Any]) -> dict[str, Any]:
    """`level` is the people's agreement on the scale of the judges' first headline figure."""
    required = question.config.requirements
    level, least = humans["krippendorff_alpha"], required.min_kappa
    if "f1" in humans:
        level, least = humans["f1"], required.min_f1
    return {
        "level": level,
        "is_shaky": None if level.value is None else level.value < min(least or FIRM, FIRM),
        "raters": _each_rater(question),
    }


def _each_rater(question: Question) -> dict[str, Any]:
    credit = question.scheme.credit
    agreed: dict[str, Any] = defaultdict(lambda: np.zeros((2, len(question.answers))))
    seconds = defaultdict(list)
    for place, answers in enumerate(question.answers.values()):
        for own in answers:
            credits = [credit(own.value, other.value) for other in answers if other is not own]
            agreed[own.rater][:, place] = sum(credits), len(credits)
            if own.seconds is not None:
                seconds[own.rater].append(own.seconds)

    def with_others(rater: str) -> Figure:
        matching, pairs = agreed[rater]
        return pooled_share(matching, pairs, question.design, "Nobody else labelled their items.")

    return {
        rater: {
            "labels": len(given),
            "agreement": with_others(rater),
            "median_seconds": median(seconds[rater]) if seconds[rater] else None,
        }
        for rater, given in question.by_person.items()
    }
