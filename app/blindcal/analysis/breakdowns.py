"""Where a judge errs, by kind of item, and which items were lost on the way to being counted."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from blindcal.analysis.evidence import ItemFacts, JudgeFacts
from blindcal.analysis.question import Comparison, Question
from blindcal.schemes.votes import Verdict
from blindcal.stats.means import mean_score

MOST_SLICES = 20
OTHERS = "(all others)"
LENGTH_GAPS = {"1 to 1.25 times": 1.25, "1.25 to 2 times": 2, "2 times or more": np.inf}


def break_down(question: Question, comparison: Comparison) -> list[dict[str, Any]]:
    breakdowns = []
    for kind, title, values in _groupings(question, comparison.keys):
        sizes = Counter(values)
        largest = sorted(sizes, key=lambda value: (-sizes[value], value))[:MOST_SLICES]
        named = np.array([value if value in largest else OTHERS for value in values], object)
        parts = {
            value: mean_score(comparison.credit[named == value], comparison.design[named == value])
            for value in [*sorted(largest), OTHERS]
            if value in named
        }
        breakdowns.append({"kind": kind, "by": title, "accuracy": parts})
    return breakdowns


def slices_of(question: Question, item: ItemFacts) -> dict[str, str]:
    return {
        key: item.fields[key] or "(empty)" for key in question.settings.item_properties.slice_keys
    }


def funnel(question: Question, judge: JudgeFacts) -> dict[str, int]:
    """All items, each loss in the order that it happens, and what is left."""
    sampled, verdicts = len(question.sample), question.all_verdicts(judge)
    fates = Counter(_fate(verdicts.get(key)) for key in question.gold)
    return {
        "all": len(question.evidence.items),
        "not_sampled": len(question.evidence.items) - sampled - question.evidence.example_count,
        "examples": question.evidence.example_count,
        "unlabelled": sampled - len(question.decisions),
        "tied_gold": len(question.decisions) - len(question.gold),
        **{
            fate: fates[fate]
            for fate in ("no_reply", "unreadable", "abstained", "inconsistent", "counted")
        },
    }


def _fate(verdict: Verdict | None) -> str:
    if verdict is None:
        return "no_reply"
    if verdict.label is not None:
        return "counted"
    if verdict.detail.get("outcome") == "inconsistent":
        return "inconsistent"
    if any(vote.abstained for vote in verdict.votes):
        return "abstained"
    return "unreadable" if any(vote.unreadable for vote in verdict.votes) else "no_reply"


def _groupings(question: Question, keys: list[str]) -> Iterator[tuple[str, str, list[str]]]:
    items = [question.items[key] for key in keys]
    slices = [slices_of(question, item) for item in items]
    for field in question.settings.item_properties.slice_keys:
        yield "slice", field, [each[field] for each in slices]
    if any(len(question.answers[key]) > 1 for key in keys):
        yield "people", "The people were", [_unanimity(question, key) for key in keys]
    if len(question.scheme.orders) > 1:
        yield "length_gap", "The longer answer is", [length_gap(item) for item in items]


def _unanimity(question: Question, key: str) -> str:
    first, *others = question.answers[key]
    if not others:
        return "one person"
    agree = all(question.scheme.credit(first.value, other.value) == 1 for other in others)
    return "unanimous" if agree else "split"


def length_gap(item: ItemFacts) -> str:
    shorter, longer = sorted(map(len, item.content.responses))
    times = max(longer, 1) / max(shorter, 1)
    return next(f"{name} as long" for name, limit in LENGTH_GAPS.items() if times < limit)
