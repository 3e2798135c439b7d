"""Whether a judge follows the order in which a pair is shown."""

from dataclasses import dataclass
from itertools import combinations, product
from statistics import fmean

import numpy as np

from blindcal.analysis.bias.audits import TraitFigures
from blindcal.analysis.bias.traits import by_order
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.messages import Message, message
from blindcal.schemes.pairwise import FOR_A
from blindcal.stats.bias import Contrast
from blindcal.stats.design import Design
from blindcal.stats.figure import Figure, Floats
from blindcal.stats.means import mean, pooled_share
from blindcal.stats.regression import slope

NO_SWAP = message("no_swapped_votes", "No pair has a vote in both orders.")
NO_REPEAT = message("no_repeated_votes", "This needs two calls in the same order.")
ORDER_UNKNOWN = message("order_unknown", "The order that people saw is unknown.")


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

    def measure(self, question: Question) -> TraitFigures:
        swapped = [list(product(each["ab"], each["ba"])) for each in self.votes]
        repeated = [
            [pair for order in each.values() for pair in combinations(order, 2)]
            for each in self.votes
        ]
        return TraitFigures(
            judge=mean(self._for_first_slot, self.design),
            people=_people_for_first_slot(question),
            flips=self._differing(swapped, NO_SWAP),
            repeat_flips=self._differing(repeated, NO_REPEAT),
        )

    @property
    def _for_first_slot(self) -> Floats:
        return np.array([(fmean(each["ab"]) + 1 - fmean(each["ba"])) / 2 for each in self.votes])

    def _differing(self, pairs: list[list[tuple[float, float]]], if_none: Message) -> Figure:
        differ = [sum(first != second for first, second in each) for each in pairs]
        return pooled_share(differ, list(map(len, pairs)), self.design, if_none)


def _people_for_first_slot(question: Question) -> Figure:
    shown = [
        [abs((each.order == "ba") - FOR_A[each.value]) for each in answers if each.order]
        for answers in question.answers.values()
    ]
    return pooled_share(
        list(map(sum, shown)), list(map(len, shown)), question.design, ORDER_UNKNOWN
    )
