"""A point on a scale: all that a single choice has, and how far off the judge is."""

from statistics import fmean
from typing import Any, cast

import numpy as np

from blindcal.analysis.agreement.raters import CodedAnswers
from blindcal.analysis.agreement.single_choice import confusion_of, measure_table
from blindcal.analysis.question import Comparison, Question
from blindcal.schemes.likert import Likert
from blindcal.stats.figure import Figure
from blindcal.stats.means import pearson, spearman
from blindcal.stats.ordinal import OrdinalConfusion

HEADLINES = {"quadratic_kappa": "Quadratic kappa", "accuracy": "Accuracy", "mae": "Mean error"}
REQUIREMENTS = {"min_kappa": "quadratic_kappa", "min_accuracy": "accuracy"}


def measure_judge(question: Question, comparison: Comparison) -> dict[str, Any]:
    scores = cast(Likert, question.scheme).scores
    plain = confusion_of(question, comparison)
    table = OrdinalConfusion(**vars(plain), points=np.array(list(scores.values())))
    gap = table.mean_gap()
    return {
        **measure_table(question, comparison, table),
        "mae": table.mae(),
        "quadratic_kappa": table.quadratic_kappa(),
        "mean_gap": gap,
        "runs": {1: "high", 0: "neither", -1: "low", None: None}[gap.sign],
        **_correlations(question, comparison, scores),
    }


def measure_raters(question: Question) -> dict[str, Any]:
    return CodedAnswers.of_labels(question, ordinal=True).measure()


def _correlations(
    question: Question, comparison: Comparison, scores: dict[str, float]
) -> dict[str, Figure]:
    """Between mean scores, which need no gold: items on which people tie count too."""
    verdicts = question.verdicts(comparison.judge)
    means = [
        (
            fmean(scores[answer.value] for answer in answers),
            fmean(scores[vote.label] for vote in verdicts[key].votes if vote.label is not None),
        )
        for key, answers in question.answers.items()
        if key in verdicts
    ]
    people, judge = np.array(means).reshape(-1, 2).T
    design = question.design[np.array([key in verdicts for key in question.answers], bool)]
    return {"pearson": pearson(people, judge, design), "spearman": spearman(people, judge, design)}
