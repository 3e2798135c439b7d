"""How well a judge's confidence foretells that its verdict is right."""

from itertools import compress
from statistics import fmean
from typing import Any, Literal

import numpy as np

from blindcal.analysis.base import Finding
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.messages import Message, message
from blindcal.schemes.votes import Verdict
from blindcal.stats.calibration import Bin, calibration_errors, reliability
from blindcal.stats.design import Design
from blindcal.stats.figure import Figure, Flags, Floats
from blindcal.stats.means import mean

MOST_LEVELS = 1000

ASKED_ONCE = message(
    "judge_asked_once", "The judge was asked once, so nothing shows how much it varies."
)
ONE_LABEL = message(
    "one_readable_vote", "No item has two votes with a label, so nothing shows how much they vary."
)
NO_CALLS = message("jury_makes_no_calls", "A jury makes no calls of its own.")
NEVER_VARIED = message(
    "votes_never_varied",
    "Repeats of a call never differed, so they say nothing about confidence. "
    "Check that the temperature is above 0; some providers ignore it.",
)
NOT_A_SCALE = message("labels_not_a_scale", "These labels are not points on a scale.")
ONE_VOTE = message(
    "one_vote_an_item",
    "With one vote an item, confidence is always 1, so calibration means little.",
)
ONE_VOTE_AN_ORDER = message(
    "one_vote_an_order",
    "With one vote in each order, confidence says only whether the two orders agreed.",
)
UNEVEN_VOTES = message(
    "uneven_votes",
    "Items have from {fewest} to {most} votes, so equal confidence does not always rest on equal "
    "evidence.",
)

Source = Literal["votes", "logprobs", "jury"]
Repeats = list[list[Any]]
"""The labels voted on one item, in each order."""


class CalibrationErrors(Finding):
    ece: Figure
    ece_floor: Figure
    brier: Figure


class Calibration(CalibrationErrors):
    bins: list[Bin]


class Variation(Finding):
    self_consistency: Figure
    score_variance: Figure
    never_varied: bool | None
    note: Message | None


def source_of(question: Question, judge: JudgeFacts) -> Source:
    """Log-probabilities apply only where the answer is one label."""
    if judge.is_jury:
        return "jury"
    is_wanted = getattr(judge.provenance, "confidence", None) == "logprobs"
    return "logprobs" if is_wanted and question.scheme.has_one_label else "votes"


def calibrate(question: Question, stated: Floats, happened: Flags, design: Design) -> Calibration:
    """How well confidence foretells any event. Where none was stated, the event is left out."""
    known = ~np.isnan(stated)
    stated, happened, design = stated[known], happened[known], design[known]
    if len(np.unique(stated)) > MOST_LEVELS:  # the intervals take memory for each level
        stated = np.round(stated * MOST_LEVELS) / MOST_LEVELS
    n_bins = question.config.calibration.n_bins
    return Calibration(
        **calibration_errors(stated, happened, design, n_bins),
        bins=reliability(stated, happened, design, n_bins),
    )


def measure_variation(question: Question, judge: JudgeFacts) -> Variation:
    """How much repeated calls differ, over all judged items. A swap is no repeat."""
    verdicts = question.verdicts(judge)
    repeats = [_repeats(verdicts.get(item.key)) for item in question.asked_of(judge)]
    is_from_votes = source_of(question, judge) == "votes"
    caveat = _caveat(repeats) if is_from_votes else None
    labelled = [[*filter(None, map(_labels_among, orders))] for orders in repeats]
    repeated = np.array([*map(_is_repeated, labelled)], bool)
    if not repeated.any():
        why = ONE_LABEL if any(map(_is_repeated, repeats)) else ASKED_ONCE
        unknown = Figure(note=NO_CALLS if judge.is_jury else why)
        return Variation(
            self_consistency=unknown, score_variance=unknown, never_varied=None, note=caveat
        )
    never_varied = all(votes.count(votes[0]) == len(votes) for each in repeats for votes in each)
    repeats = list(compress(labelled, repeated))
    design = question.judged_design(judge)[repeated]
    shares = np.array([fmean([*map(_majority_share, orders)]) for orders in repeats])
    return Variation(
        self_consistency=mean(shares, design, (0.5, 1)),
        score_variance=_score_variance(question, repeats, design),
        never_varied=never_varied,
        note=NEVER_VARIED if never_varied and is_from_votes else caveat,
    )


def _repeats(verdict: Verdict | None) -> Repeats:
    by_order: dict[str, list[Any]] = {}
    for vote in verdict.votes if verdict else ():
        by_order.setdefault(vote.order, []).append(vote.label)
    return list(by_order.values())


def _labels_among(votes: list[Any]) -> list[Any]:
    """Two votes that could not be read do not agree with each other."""
    return [label for label in votes if label is not None]


def _is_repeated(orders: Repeats) -> bool:
    return any(len(votes) > 1 for votes in orders)


def _majority_share(votes: list[Any]) -> float:
    """Labels may be lists, which no Counter takes."""
    most = 0
    for label in votes:
        if 2 * (most := max(most, votes.count(label))) >= len(votes):
            break
    return most / len(votes)


def _score_variance(question: Question, repeats: list[Repeats], design: Design) -> Figure:
    scores = question.scheme.scores
    if scores is None:
        return Figure(note=NOT_A_SCALE)

    def variance(orders: Repeats) -> float:
        given = [scores[label] for votes in orders for label in votes]
        centre = sum(given) / len(given)
        return sum((score - centre) ** 2 for score in given) / len(given)

    widest = ((max(scores.values()) - min(scores.values())) / 2) ** 2
    return mean(np.array(list(map(variance, repeats))), design, (0, widest))


def _caveat(repeats: list[Repeats]) -> Message | None:
    counts = {len(votes) for orders in repeats for votes in orders}
    if counts == {1}:
        return ONE_VOTE_AN_ORDER if any(len(orders) > 1 for orders in repeats) else ONE_VOTE
    return UNEVEN_VOTES(fewest=min(counts), most=max(counts)) if len(counts) > 1 else None
