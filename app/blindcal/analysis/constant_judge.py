"""A judge that never looks at the item, as a level to hold real judges against."""

from collections import defaultdict
from typing import Any

from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.schemes.votes import Rules, Vote


def commonest_label(question: Question) -> Any:
    labels = [question.scheme.for_any_item(gold) for gold in question.gold.values()]
    weights: dict[str, float] = defaultdict(float)
    for label, weight in zip(labels, question.gold_design.weights, strict=True):
        weights[repr(label)] += weight
    return {repr(label): label for label in labels}[max(sorted(weights), key=weights.__getitem__)]


def constant_judge(question: Question, answer: Any) -> JudgeFacts:
    """Always gives this answer, and is named after it."""
    scheme, order = question.scheme, question.scheme.orders[0]
    verdict = scheme.reduce([Vote(answer, order=order)], Rules("", [order]))
    return JudgeFacts(
        scheme.category(answer), "", {scheme.name: dict.fromkeys(question.items, verdict)}, True
    )
