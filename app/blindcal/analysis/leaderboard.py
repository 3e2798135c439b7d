"""How the judges compare with one another, and with a judge that never looks at the item."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Comparison, Question
from blindcal.decisions.requirements import FEWEST_ITEMS
from blindcal.schemes.votes import Rules, Vote
from blindcal.stats.paired import difference, mcnemar

SIGNIFICANCE = 0.05


def ranks(question: Question, judges: Mapping[str, Any]) -> dict[str, int | None]:
    # Rounded, so that judges who differ only by the order of a weighted sum share a rank.
    scores = {
        name: round(judge["accuracy_all"]["value"] or 0, 12) for name, judge in judges.items()
    }
    return {
        name: 1 + sum(other > score for other in scores.values()) if question.gold else None
        for name, score in scores.items()
    }


def lead_of(
    judges: Mapping[str, Any], comparisons: Mapping[str, Comparison]
) -> dict[str, Any] | None:
    """The best two judges on the same gold items, where a missing verdict counts as wrong."""
    ranked = sorted((judge["rank"], name) for name, judge in judges.items() if judge["rank"])
    if len(ranked) < 2:
        return None
    leader, runner_up = (comparisons[name] for _, name in ranked[:2])
    first, second = (each.over_all_gold(each.credit) for each in (leader, runner_up))
    design = leader.gold_design
    gap = difference(first, second, design)
    only_first, only_second = int((first > second).sum()), int((second > first).sum())
    is_exact = design.is_plain and {*first, *second} <= {0, 1}
    p_value = mcnemar(only_first, only_second) if is_exact else None
    is_testable = design.group_count >= FEWEST_ITEMS and not design.gap
    return {
        "leader": leader.judge.name,
        "runner_up": runner_up.judge.name,
        "difference": gap,
        "only_leader": only_first,
        "only_runner_up": only_second,
        "p_value": p_value,
        "is_real": is_testable and gap.sign == 1 and (p_value or 0) < SIGNIFICANCE,
    }


def commonest_gold(question: Question) -> Any:
    if question.scheme.quotes_text:
        return []  # offsets mean nothing in another text
    answers = {repr(gold): gold for gold in question.gold.values()}
    weights: dict[str, float] = defaultdict(float)
    for gold, weight in zip(question.gold.values(), question.gold_design.weights, strict=True):
        weights[repr(gold)] += weight
    return answers[max(sorted(weights), key=weights.__getitem__)]


def constant_judge(question: Question, answer: Any) -> JudgeFacts:
    """Always gives this answer, and is named after it."""
    scheme, order = question.scheme, question.scheme.orders[0]
    verdict = scheme.reduce([Vote(answer, order=order)], Rules("", [order]))
    return JudgeFacts(
        scheme.category(answer), "", {scheme.name: dict.fromkeys(question.items, verdict)}, True
    )
