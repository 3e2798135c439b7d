"""How far people and judges agree with one another, where an answer is one label."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np

from app.report.question import Question
from app.stats.agreement import agreement, tally
from app.stats.confusion import Confusion
from app.stats.figure import Codes, Figure


@dataclass(frozen=True)
class Rater:
    name: str
    codes: Codes
    """A label's code for each labelled item, or −1."""
    defines_strata: bool = False


class Ratings:
    """Every rater's labels on the items that people labelled."""

    def __init__(self, question: Question) -> None:
        codes = {label: code for code, label in enumerate(question.scheme.label_names)}
        self.size = len(codes)
        self.design = question.design

        people = {name: np.full(len(self.design), -1) for name in question.raters}
        for place, answers in enumerate(question.answers.values()):
            for answer in answers:
                people[answer.rater][place] = codes[answer.value]
        self.people = [Rater(name, given) for name, given in people.items()]

        self.judges = []
        for judge in question.evidence.judges:
            found = question.verdicts(judge)
            given = [codes[found[key].label] if key in found else -1 for key in question.answers]
            self.judges.append(
                Rater(judge.name, np.array(given, np.intp), question.defines_strata(judge))
            )

    def measure(self) -> dict[str, Any]:
        return {
            "humans": self._agreement(self.people),
            "all_raters": self._agreement(self.people + self.judges),
            "pairs": {
                "human_human": self._kappas(combinations(self.people, 2)),
                "human_judge": self._kappas(product(self.people, self.judges)),
                "judge_judge": self._kappas(combinations(self.judges, 2)),
            },
        }

    def _agreement(self, raters: list[Rater]) -> dict[str, Figure]:
        ratings = np.array([rater.codes for rater in raters], np.intp)
        votes = tally(ratings.reshape(len(raters), len(self.design)), self.size)
        return agreement(votes, self.design)

    def _kappas(self, pairs: Iterable[tuple[Rater, Rater]]) -> list[dict[str, Any]]:
        return [
            {"first": first.name, "second": second.name, "cohen_kappa": self._kappa(first, second)}
            for first, second in pairs
        ]

    def _kappa(self, first: Rater, second: Rater) -> Figure:
        if first.defines_strata:
            first, second = second, first
        both = (first.codes >= 0) & (second.codes >= 0)
        if not both.any():
            return Figure(note="These two have no item in common.")
        return Confusion(
            first.codes[both],
            second.codes[both],
            self.size,
            self.design[both],
            second.defines_strata,
        ).cohen_kappa()
