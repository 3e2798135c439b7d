"""How well a judge's share of votes foretells that its verdict is right."""

from collections import Counter
from statistics import fmean
from typing import Any

import numpy as np

from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Comparison, Question
from blindcal.schemes.votes import Verdict
from blindcal.stats.calibration import calibration_errors, reliability
from blindcal.stats.design import Design
from blindcal.stats.figure import Figure, Flags, Floats
from blindcal.stats.means import mean

ONE_VOTE = "The judge was asked once, so nothing shows how much it varies."
NEVER_VARIED = (
    "Repeats of a call never differed, so they told nothing about confidence. "
    "Check that the temperature is above 0; some providers ignore it."
)


def measure_confidence(question: Question, comparison: Comparison) -> dict[str, Any]:
    return calibrate(question, comparison.confidence, comparison.right, comparison.design)


def calibrate(
    question: Question, stated: Floats, happened: Flags, design: Design
) -> dict[str, Any]:
    """How well vote shares foretell any event."""
    n_bins = question.config.calibration.n_bins
    return {
        **calibration_errors(stated, happened, design, n_bins),
        "bins": reliability(stated, happened, design, n_bins),
    }


def measure_variation(question: Question, judge: JudgeFacts) -> dict[str, Any]:
    """How much repeated calls differ, over all judged items. A swap is no repeat."""
    verdicts = question.verdicts(judge)
    repeats = [_repeats(verdicts.get(item.key)) for item in question.asked_of(judge)]
    counts = {len(votes) for orders in repeats for votes in orders}
    repeated = np.array([any(len(votes) > 1 for votes in orders) for orders in repeats], bool)
    if not repeated.any():
        figures = dict.fromkeys(("self_consistency", "score_variance"), Figure(note=ONE_VOTE))
        return figures | {"never_varied": None, "note": _caveat(question, counts)}
    repeats = [orders for orders, kept in zip(repeats, repeated, strict=True) if kept]
    design = question.judged_design(judge)[repeated]
    shares = np.array([fmean(map(_majority_share, orders)) for orders in repeats])
    never_varied = bool((shares == 1).all())
    return {
        "self_consistency": mean(shares, design, (0.5, 1)),
        "score_variance": _score_variance(question, repeats, design),
        "never_varied": never_varied,
        "note": NEVER_VARIED if never_varied else _caveat(question, counts),
    }


def _repeats(verdict: Verdict | None) -> list[list[Any]]:
    """The labels voted in each order."""
    by_order: dict[str, list[Any]] = {}
    for vote in verdict.votes if verdict else ():
        by_order.setdefault(vote.order, []).append(vote.label)
    return list(by_order.values())


def _majority_share(votes: list[Any]) -> float:
    return max(Counter(map(repr, votes)).values()) / len(votes)


def _score_variance(question: Question, repeats: list[list[list[Any]]], design: Design) -> Figure:
    scores = question.scheme.scores
    if scores is None:
        return Figure(note="These labels are not points on a scale.")

    def variance(orders: list[list[Any]]) -> float:
        given = [scores[label] for votes in orders for label in votes if label is not None]
        centre = sum(given) / len(given)
        return sum((score - centre) ** 2 for score in given) / len(given)

    widest = ((max(scores.values()) - min(scores.values())) / 2) ** 2
    return mean(np.array(list(map(variance, repeats))), design, (0, widest))


def _caveat(question: Question, counts: set[int]) -> str | None:
    if counts == {1} and len(question.scheme.orders) > 1:
        return "With one vote in each order, confidence says only whether the two orders agreed."
    if counts == {1}:
        return "With one vote an item, confidence is always 1, so calibration means little."
    if len(counts) > 1:
        return (
            f"Items have from {min(counts)} to {max(counts)} votes, so equal confidence does not "
            "always rest on equal evidence."
        )
    return None
