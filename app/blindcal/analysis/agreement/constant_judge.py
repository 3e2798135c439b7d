"""A judge that never looks at the item: a level to compare with, and a fault to look for."""

from collections import defaultdict
from typing import Any

from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.answer_names import answer_name
from blindcal.messages import Message, message
from blindcal.schemes.votes import Rules, Vote

FEWEST_JUDGED = 20
"""On fewer items, a good judge may give only one label by chance."""
CONSTANT = message(
    "judge_is_constant",
    "It gave the same verdict, “{label}”, to all {judged:,} items of this report that it judged, "
    "while people gave another label to {others:,} of {compared:,}. A verdict that never changes "
    "says nothing about an item.",
)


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


def constant_verdict(question: Question, judge: JudgeFacts) -> Message | None:
    """Where one label is rare, kappa's interval is too wide to fail such a judge."""
    labels = list(question.labels_of(question.as_shipped(judge)).values())
    gold = question.compare(judge).gold
    is_spot_check = question.evidence.sample.strategy == "spot_check"  # a batch may be all alike
    if is_spot_check or len(labels) < FEWEST_JUDGED or any(each != labels[0] for each in labels):
        return None
    if not (others := sum(each != labels[0] for each in gold)):
        return None
    label = question.scheme.category(labels[0])
    return CONSTANT(label=answer_name(label), judged=len(labels), others=others, compared=len(gold))
