"""Two versions of a judge on the same gold, and one version at two times."""

from collections.abc import Mapping
from itertools import combinations, product
from statistics import fmean
from typing import Any

import numpy as np

from blindcal.analysis.agreement import section_for
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Comparison, Question
from blindcal.schemes.base import Scheme
from blindcal.schemes.votes import Verdict, Vote
from blindcal.stats.design import Design
from blindcal.stats.figure import Figure
from blindcal.stats.means import mean, mean_score
from blindcal.stats.paired import difference


def measure_change(question: Question, before: JudgeFacts, after: JudgeFacts) -> dict[str, Any]:
    comparisons = question.compare(before), question.compare(after)
    old, new = (each.over_all_gold(each.credit) for each in comparisons)
    was, now = (_deciding_figures(question, each) for each in comparisons)
    change = difference(new, old, question.gold_design)
    design, keys = question.gold_design, np.array([*question.gold], object)

    def listed(chosen: Any) -> list[dict[str, str]]:
        items = [question.items[key] for key in keys[chosen] if question.is_done(key)]
        gold = [question.scheme.describe(question.gold[item.key], item.content) for item in items]
        return [
            {"item": i.key, "text": i.content.text, "gold": g}
            for i, g in zip(items, gold, strict=True)
        ]

    return {
        "outcome": _outcome(change, *(next(iter(each.values())) for each in (was, now))),
        "figures": [
            (title, first.to_json(), second.to_json())
            for title, first, second in [
                ("Share right", mean_score(old, design), mean_score(new, design)),
                *((title, was[title], now[title]) for title in was),
            ]
        ],
        "change": change.to_json(),
        "examples": question.evidence.example_count,
        "fixed": listed(new > old),
        "broken": listed(new < old),
    }


def _deciding_figures(question: Question, comparison: Comparison) -> dict[str, Figure]:
    """By title, the headline figure first."""
    section = section_for(question.scheme.kind)
    figures = section.measure_judge(question, comparison)
    key, title = next(iter(section.HEADLINES.items()))
    gate = {"Let through": figures["failing"]["let_through"]} if "failing" in figures else {}
    return {title: figures[key], **gate}


def _outcome(change: Figure, headline_before: Figure, headline_after: Figure) -> str:
    """A judge that only ever gives the commonest label can be right more often, and useless."""
    if not change.sign:
        return "No clear change"
    if change.sign * ((headline_after.value or 0) - (headline_before.value or 0)) < 0:
        return "Mixed"
    return "Better" if change.sign > 0 else "Worse"


def measure_drift(
    scheme: Scheme, then: Mapping[int, Verdict], now: Mapping[int, Verdict]
) -> dict[str, Any]:
    """How often a new call differs from an old one, beside how often two old or two new ones do."""

    def differing(pairs: Any) -> list[float]:
        return [1 - _likeness(scheme, a, b) for a, b in pairs if a.order == b.order]

    across, within = [], []
    for item_id in then.keys() & now.keys():
        old, new = then[item_id].votes, now[item_id].votes
        if changes := differing(product(old, new)):
            across.append(fmean(changes))
            repeats = differing([*combinations(old, 2), *combinations(new, 2)])
            within.append(fmean(repeats) if repeats else np.nan)
    change, noise = np.array(across), np.array(within)
    known = ~np.isnan(noise)
    design = Design.simple(int(known.sum()))
    excess = difference(change[known], noise[known], design)
    return {
        "change": mean(change, Design.simple(len(change))).to_json(),
        "noise": mean(noise[known], design).to_json(),
        "excess": excess.to_json(),
        "has_drifted": None if excess.sign is None else excess.sign == 1,
    }


def _likeness(scheme: Scheme, first: Vote, second: Vote) -> float:
    if first.label is None or second.label is None:
        return float(first.label == second.label)
    return scheme.credit(first.label, second.label)
