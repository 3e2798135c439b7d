"""How far people and judges agree with one another, where an answer is one label."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any, Self

import numpy as np

from blindcal.analysis.agreement.judges import MtBenchAgreement
from blindcal.analysis.base import NOT_APPLICABLE, Finding
from blindcal.analysis.question import Question
from blindcal.messages import message
from blindcal.stats.agreement import agreement, tally
from blindcal.stats.confusion import Confusion
from blindcal.stats.dirichlet import SharedGammas
from blindcal.stats.figure import Codes, Figure

MANY_PAIRS = 250
"""Beyond this, pairs share their random numbers, which would take most of a report's time."""

NOTHING_SHARED = message("raters_share_nothing", "These two have no item in common.")


class RaterAgreement(Finding):
    pair_agreement: Figure
    fleiss_kappa: Figure
    krippendorff_alpha: Figure
    gwet_ac1: Figure = NOT_APPLICABLE


class HumanAgreement(RaterAgreement):
    f1: Figure | None = None
    """Where an answer is a collection of labels or spans."""
    per_label: dict[str, RaterAgreement] = {}
    mt_bench: MtBenchAgreement | None = None


class RaterPair(Finding):
    first: str
    second: str
    cohen_kappa: Figure = NOT_APPLICABLE
    f1: Figure = NOT_APPLICABLE


class RaterPairs(Finding):
    human_human: list[RaterPair]
    human_judge: list[RaterPair]
    judge_judge: list[RaterPair]


class AmongRaters(Finding):
    humans: HumanAgreement
    all_raters: RaterAgreement | None = None
    """People and judges together."""
    pairs: RaterPairs
    min_iou: float | None = None
    """How far two spans must overlap to match."""


@dataclass(frozen=True)
class Rater:
    name: str
    codes: Codes
    """A label's code for each labelled item, or −1."""
    defines_strata: bool = False
    is_jury: bool = False


class CodedAnswers:
    """Every rater's answers on the items that people labelled, each as one of `size` codes."""

    def __init__(
        self, question: Question, code_of: Callable[[Any], int], size: int, *, ordinal: bool = False
    ) -> None:
        self.size, self.ordinal = size, ordinal
        self.design = question.design

        def coded(given: Mapping[str, object]) -> Codes:
            codes = [code_of(given[key]) if key in given else -1 for key in question.answers]
            return np.array(codes, np.intp)

        self.people = [Rater(name, coded(given)) for name, given in question.by_person.items()]
        self.judges = [
            Rater(
                judge.name,
                coded(question.labels_of(judge)),
                question.defines_strata(judge),
                judge.is_jury,
            )
            for judge in question.evidence.judges
        ]

    @classmethod
    def of_labels(cls, question: Question, *, ordinal: bool = False) -> Self:
        codes = {label: code for code, label in enumerate(question.scheme.label_names)}
        return cls(question, codes.__getitem__, len(codes), ordinal=ordinal)

    def measure(self) -> AmongRaters:
        # A jury agrees with its members by construction.
        singles = [judge for judge in self.judges if not judge.is_jury]
        pairs = (
            [*combinations(self.people, 2)],
            [*product(self.people, self.judges)],
            [*combinations(singles, 2)],
        )
        shared = SharedGammas() if sum(map(len, pairs)) > MANY_PAIRS else None
        people, mixed, judges = (self._kappas(each, shared) for each in pairs)
        return AmongRaters(
            humans=HumanAgreement(**self.agreement(self.people).set_fields),
            all_raters=self.agreement(self.people + singles),
            pairs=RaterPairs(human_human=people, human_judge=mixed, judge_judge=judges),
        )

    def votes(self, raters: list[Rater]) -> Codes:
        ratings = np.array([rater.codes for rater in raters], np.intp)
        return tally(ratings.reshape(len(raters), len(self.design)), self.size)

    def agreement(self, raters: list[Rater]) -> RaterAgreement:
        return RaterAgreement(**agreement(self.votes(raters), self.design, ordinal=self.ordinal))

    def _kappas(
        self, pairs: Iterable[tuple[Rater, Rater]], shared: SharedGammas | None
    ) -> list[RaterPair]:
        return [
            RaterPair(
                first=first.name, second=second.name, cohen_kappa=self._kappa(first, second, shared)
            )
            for first, second in pairs
        ]

    def _kappa(self, first: Rater, second: Rater, shared: SharedGammas | None) -> Figure:
        if first.defines_strata:
            first, second = second, first
        both = (first.codes >= 0) & (second.codes >= 0)
        if not both.any():
            return Figure(note=NOTHING_SHARED)
        return Confusion(
            first.codes[both],
            second.codes[both],
            self.size,
            self.design[both],
            second.defines_strata,
            shared,
        ).cohen_kappa()
