"""Which of two answers is better: agreement on A, B and tie, and what a swap does."""

from collections import Counter
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from blindcal.analysis.agreement import single_choice
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Comparison, Question
from blindcal.schemes.pairwise import OUTCOMES
from blindcal.schemes.votes import Verdict
from blindcal.stats.figure import Figure
from blindcal.stats.means import pooled_share
from blindcal.stats.proportion import proportion

HEADLINES = single_choice.HEADLINES
REQUIREMENTS = single_choice.REQUIREMENTS

ONE_ORDER = "The judge saw pairs in one order only."


def measure_judge(question: Question, comparison: Comparison) -> dict[str, Any]:
    outcomes = {
        key: verdict.detail["outcome"].replace("inconsistent", "tie")
        for key, verdict in question.all_verdicts(comparison.judge).items()
        if verdict.detail["outcome"] != "invalid"
    }
    with_people = (
        [(outcomes[key], answer.value) for answer in answers if key in outcomes]
        for key, answers in question.answers.items()
    )
    return {
        **single_choice.measure_judge(question, comparison),
        "swap": _swap(question, comparison.judge),
        "mt_bench": _mt_bench(question, with_people),
    }


def measure_raters(question: Question) -> dict[str, Any]:
    measured = single_choice.measure_raters(question)
    pairs = (list(combinations([a.value for a in each], 2)) for each in question.answers.values())
    measured["humans"]["mt_bench"] = _mt_bench(question, pairs)
    return measured


def _mt_bench(question: Question, pairs_by_item: Iterable[list[Any]]) -> dict[str, Figure]:
    """The chance that two votes on an item match, pooled over pairs (Zheng et al., 2023)."""
    counts = []
    for pairs in pairs_by_item:
        decisive = [pair for pair in pairs if "tie" not in pair]
        counts.append(
            [n for each in (pairs, decisive) for n in (sum(a == b for a, b in each), len(each))]
        )
    matching, total, decisive_matching, decisive_total = np.array(counts).reshape(-1, 4).T
    design, no_pair = question.design, "No item has two votes to compare."
    return {
        "with_ties": pooled_share(matching, total, design, no_pair),
        "without_ties": pooled_share(
            decisive_matching, decisive_total, design, "No two votes are both for an answer."
        ),
        "retained": pooled_share(decisive_total, total, design, no_pair),
    }


def _swap(question: Question, judge: JudgeFacts) -> dict[str, Any]:
    found, design = question.all_verdicts(judge), question.judged_design(judge)
    unanswered = Verdict([], detail={"outcome": "invalid", "by_order": {}})
    verdicts = [found.get(item.key, unanswered) for item in question.asked_of(judge)]
    outcomes = [verdict.detail["outcome"] for verdict in verdicts]
    valid = np.array([outcome != "invalid" for outcome in outcomes], bool)
    consistent = valid & np.array([outcome != "inconsistent" for outcome in outcomes], bool)
    calls, parsed, decisive, first = np.array([_calls(each) for each in verdicts]).reshape(-1, 4).T
    rates = {
        "parse_coverage": (pooled_share(parsed, calls, design, "No reply."), parsed, calls),
        "valid_pair_coverage": (proportion(valid, design), valid, np.ones_like(valid)),
        "consistency": (proportion(consistent[valid], design[valid]), consistent, valid),
        "consistent_share": (proportion(consistent, design), consistent, np.ones_like(valid)),
        "first_slot_share": (
            pooled_share(first, decisive, design, "No call chose an answer."),
            first,
            decisive,
        ),
    }
    swapped = any(len(verdict.detail["by_order"]) > 1 for verdict in verdicts)
    counts = Counter(outcomes)
    return {
        "counts": {outcome: counts[outcome] for outcome in OUTCOMES},
        "fractions": {
            name: [int(r[1].sum()), int(r[2].sum())] for name, r in rates.items() if swapped
        },
        **{name: rate[0] if swapped else Figure(note=ONE_ORDER) for name, rate in rates.items()},
    }


def _calls(verdict: Verdict) -> tuple[int, int, int, int]:
    """All calls; those that could be read; those that chose an answer; those that chose slot 1."""
    votes = verdict.votes
    chose = [vote for vote in votes if vote.label in ("A", "B")]
    first = sum(vote.label.lower() == vote.order[0] for vote in chose)
    return len(votes), sum(not vote.unreadable for vote in votes), len(chose), first
