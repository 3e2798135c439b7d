"""How far raters agree where an answer is a collection: F1 between them."""

from collections.abc import Callable, Iterable, Mapping
from itertools import combinations, product
from typing import Any

import numpy as np

from blindcal.analysis.agreement.raters import NOTHING_SHARED, RaterPair, RaterPairs
from blindcal.analysis.question import Question
from blindcal.stats.agreement import NO_OVERLAP
from blindcal.stats.figure import Figure
from blindcal.stats.means import overlap

Count = Callable[[Any, Any], tuple[int, int, int]]
"""From two answers: how many parts match, and how many each has."""

Named = tuple[str, Mapping[str, object]]


def f1_among_people(question: Question, count: Count) -> Figure:
    """Pooled over the pairs of people on each item, with each item counting once."""
    shared = np.array([len(answers) > 1 for answers in question.answers.values()], bool)
    if not shared.any():
        return Figure(note=NO_OVERLAP)
    counts = [
        np.mean([count(a.value, b.value) for a, b in combinations(answers, 2)], axis=0)
        for answers in question.answers.values()
        if len(answers) > 1
    ]
    return overlap(counts, question.design[shared])["f1"]


def f1_by_pair(question: Question, count: Count) -> RaterPairs:
    people = list(question.by_person.items())
    judges = [(judge.name, question.labels_of(judge)) for judge in question.evidence.single_judges]

    def f1(first: Mapping[str, object], second: Mapping[str, object]) -> Figure:
        both = np.array([key in first and key in second for key in question.answers], bool)
        counts = [
            count(first[k], second[k]) for k in question.answers if k in first and k in second
        ]
        return (
            overlap(counts, question.design[both])["f1"] if counts else Figure(note=NOTHING_SHARED)
        )

    def listed(pairs: Iterable[tuple[Named, Named]]) -> list[RaterPair]:
        return [RaterPair(first=a[0], second=b[0], f1=f1(a[1], b[1])) for a, b in pairs]

    return RaterPairs(
        human_human=listed(combinations(people, 2)),
        human_judge=listed(product(people, judges)),
        judge_judge=listed(combinations(judges, 2)),
    )
