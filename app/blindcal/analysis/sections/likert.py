"""A point on a scale: all that a single choice has, and how far off the judge is."""

from typing import ClassVar, Literal, cast

import numpy as np

from blindcal.analysis.agreement.judges import Agreement
from blindcal.analysis.agreement.raters import AmongRaters, CodedAnswers
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.mean_ratings import beside_people, mean_vote
from blindcal.analysis.question import Comparison, Question
from blindcal.analysis.sections.base import ACCURACY, Section
from blindcal.analysis.sections.single_choice import confusion_of, measure_table
from blindcal.messages import message
from blindcal.schemes.likert import Likert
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
        gap = table.mean_gap()
        means = beside_people(question, _mean_scores(question, comparison.judge))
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


def _mean_scores(question: Question, judge: JudgeFacts) -> dict[str, float]:
    return question.unit_scores_of(judge) or {
        key: mean_vote(question, verdict)
        for key, verdict in question.verdicts(judge).items()
        if key in question.answers
    }


SECTION = LikertSection()
