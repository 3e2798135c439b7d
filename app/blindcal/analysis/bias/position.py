"""Whether a judge follows the order in which a pair is shown."""

from dataclasses import dataclass
from itertools import combinations, product
from statistics import fmean
from typing import Any

import numpy as np

from blindcal.analysis.bias.traits import FOR_A, by_order
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.stats.bias import Contrast
from blindcal.stats.design import Design
from blindcal.stats.figure import Figure
from blindcal.stats.means import mean, pooled_share
from blindcal.stats.regression import slope


@dataclass(frozen=True)
class Swaps:
    """The votes for answer A in each order, on every pair that has some in both."""

    votes: list[dict[str, list[float]]]
    design: Design

    @classmethod
    def of(cls, question: Question, judge: JudgeFacts) -> "Swaps":
        verdicts = question.all_verdicts(judge)
        votes = [
            by_order(verdicts[item.key].votes, FOR_A) if item.key in verdicts else {}
            for item in question.asked_of(judge)
        ]
        has_both = np.array([len(each) == 2 for each in votes], bool)
        return cls(
            [each for each in votes if len(each) == 2], question.judged_design(judge)[has_both]
        )

    def contrast(self) -> Contrast:
        """The first slot's share of the votes, less a half."""
        if not self.votes:
            return Contrast(None)
        return Contrast(slope(self._for_first_slot - 0.5, [np.ones(len(self.votes))], self.design))

    def measure(self, question: Question) -> dict[str, Any]:
        swapped = [list(product(each["ab"], each["ba"])) for each in self.votes]
        repeated = [
            [pair for order in each.values() for pair in combinations(order, 2)]
            for each in self.votes
        ]
        return {
            "judge": mean(self._for_first_slot, self.design),
            "people": _people_for_first_slot(question),
            "flips": self._differing(swapped, "No pair has a vote in both orders."),
            "repeat_flips": self._differing(repeated, "It takes two calls in one order."),
        }

    @property
    def _for_first_slot(self) -> Any:
        return np.array([(fmean(each["ab"]) + 1 - fmean(each["ba"])) / 2 for each in self.votes])

    def _differing(self, pairs: list[list[tuple[float, float]]], if_none: str) -> Figure:
        differ = [sum(first != second for first, second in each) for each in pairs]
        return pooled_share(differ, list(map(len, pairs)), self.design, if_none)


def _people_for_first_slot(question: Question) -> Figure:
    shown = [
        [abs((each.order == "ba") - FOR_A[each.value]) for each in answers if each.order]
        for answers in question.answers.values()
    ]
    unknown = "The order that people saw is unknown."
    return pooled_share(list(map(sum, shown)), list(map(len, shown)), question.design, unknown)
