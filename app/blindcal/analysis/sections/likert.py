"""A point on a scale: all that a single choice has, and how far off the judge is."""

from statistics import fmean
from typing import ClassVar, Literal, cast

import numpy as np

from blindcal.analysis.agreement.judges import Agreement
from blindcal.analysis.agreement.raters import AmongRaters, CodedAnswers
from blindcal.analysis.question import Comparison, Question
from blindcal.analysis.sections.base import ACCURACY, Section
from blindcal.analysis.sections.single_choice import confusion_of, measure_table
from blindcal.messages import message
from blindcal.schemes.likert import Likert
from blindcal.stats.design import Design
from blindcal.stats.figure import Floats
from blindcal.stats.means import pearson, spearman
from blindcal.stats.ordinal import OrdinalConfusion

QUADRATIC_KAPPA = message("title_quadratic_kappa", "Quadratic kappa")
MEAN_ERROR = message("title_mean_error", "Mean error")
RUNS: dict[int | None, Literal["high", "neither", "low"]] = {1: "high", 0: "neither", -1: "low"}


class LikertSection(Section):
    headlines: ClassVar = {
        "quadratic_kappa": QUADRATIC_KAPPA,
        "accuracy": ACCURACY,
        "mae": MEAN_ERROR,
    }
    requirements: ClassVar = {"min_kappa": "quadratic_kappa", "min_accuracy": "accuracy"}

    def measure_judge(self, question: Question, comparison: Comparison) -> Agreement:
        scores = cast(Likert, question.scheme).scores
        plain = confusion_of(question, comparison)
        table = OrdinalConfusion(**vars(plain), points=np.array(list(scores.values())))
        gap, means = table.mean_gap(), _mean_scores(question, comparison, scores)
        return Agreement(
            **measure_table(question, comparison, table).set_fields,
            mae=table.mae(),
            quadratic_kappa=table.quadratic_kappa(),
            mean_gap=gap,
            runs=RUNS.get(gap.sign),
            pearson=pearson(*means),
            spearman=spearman(*means),
        )

    def measure_raters(self, question: Question) -> AmongRaters:
        return CodedAnswers.of_labels(question, ordinal=True).measure()


def _mean_scores(
    question: Question, comparison: Comparison, scores: dict[str, float]
) -> tuple[Floats, Floats, Design]:
    """The people's and the judge's. They need no majority, so items with a tie count too."""
    given = question.unit_scores_of(comparison.judge) or {
        key: fmean(scores[vote.label] for vote in verdict.votes if vote.label is not None)
        for key, verdict in question.verdicts(comparison.judge).items()
        if key in question.answers
    }
    means = [
        (fmean(scores[answer.value] for answer in answers), given[key])
        for key, answers in question.answers.items()
        if key in given
    ]
    people, judge = np.array(means).reshape(-1, 2).T
    return people, judge, question.design[np.array([k in given for k in question.answers], bool)]


SECTION = LikertSection()
