"""How the answers fare against the rules, and where a judge overlooks a failure."""

from collections import defaultdict

import numpy as np

from blindcal.analysis.base import Finding
from blindcal.analysis.evidence import ItemFacts, JudgeFacts
from blindcal.analysis.question import Question
from blindcal.messages import Message
from blindcal.stats.design import Design
from blindcal.stats.dirichlet import NO_ITEMS
from blindcal.stats.figure import Figure, Floats
from blindcal.stats.means import pooled_share

EVERY_ITEM = "All items"


class RuleResults(Finding):
    pass_rates: dict[str, Figure]


class OverlookedFailure(Finding):
    item: str
    verdict: str
    system: str
    failures: list[Message]


class Overlooked(Finding):
    count: int
    of: int
    cases: list[OverlookedFailure]


def measure_rules(question: Question) -> RuleResults | None:
    items, broken = question.evidence.items, question.evidence.broken_rules
    if not broken:
        return None
    counts: dict[str, Floats] = defaultdict(lambda: np.zeros((2, len(items))))
    for place, item in enumerate(items):
        for system, failures in zip(_writers(question, item), broken[item.key], strict=True):
            counts[system][:, place] += not failures, 1
    design = Design.stratified([""] * len(items), {"": len(items)}, question.groups_of(items))
    rates = {
        name: pooled_share(passed, total, design, NO_ITEMS)
        for name, (passed, total) in counts.items()
    }
    return RuleResults(pass_rates=rates)


def find_overlooked(question: Question, judge: JudgeFacts) -> Overlooked | None:
    """A case gives a verdict away, so those on items still to be labelled are only counted."""
    broken, labels = question.evidence.broken_rules, question.labels_of(judge)
    if not broken:
        return None
    cases = [
        item
        for item in question.evidence.items
        if question.scheme.favours_failure(labels.get(item.key), [*map(bool, broken[item.key])])
    ]
    listed = [
        OverlookedFailure(
            item=item.key,
            verdict=labels[item.key],
            system=_writers(question, item)[side],
            failures=broken[item.key][side],
        )
        for item in cases
        if item.stratum is None or question.is_done(item.key)
        for side in [question.scheme.favoured_text(labels[item.key])]
    ]
    return Overlooked(count=len(cases), of=len(labels), cases=listed)


def _writers(question: Question, item: ItemFacts) -> list[str]:
    columns = question.settings.item_properties.response_keys
    return [name or "(unnamed)" for name in question.systems_of(item)] or columns or [EVERY_ITEM]
