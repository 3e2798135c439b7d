"""On a rating scale: each item's mean rating, by the people and by a judge's votes."""

from collections.abc import Mapping
from statistics import fmean

import numpy as np

from blindcal.analysis.question import Question
from blindcal.schemes.votes import Verdict
from blindcal.stats.design import Design
from blindcal.stats.figure import Floats


def mean_of_people(question: Question) -> dict[str, float]:
    """It needs no majority, so items with a tie count too."""
    points = question.scheme.ratings or {}
    return {
        key: fmean(points[each.value] for each in answers)
        for key, answers in question.answers.items()
    }


def mean_vote(question: Question, verdict: Verdict) -> float:
    points = question.scheme.ratings or {}
    return fmean(points[vote.label] for vote in verdict.votes if vote.label is not None)


def beside_people(question: Question, given: Mapping[str, float]) -> tuple[Floats, Floats, Design]:
    """The people's means and the given numbers, on the items that have both."""
    means = mean_of_people(question)
    people, judge = np.array([(means[k], given[k]) for k in means if k in given]).reshape(-1, 2).T
    return people, judge, question.design[np.array([key in given for key in means], bool)]
