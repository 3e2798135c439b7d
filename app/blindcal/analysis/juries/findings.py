"""A jury's weights, and whether it beats its best member."""

from typing import Literal

import numpy as np

from blindcal.analysis.base import Finding
from blindcal.analysis.by_section import measure_agreement
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.juries.fit import JuryFit
from blindcal.analysis.question import Question
from blindcal.analysis.sections import section_for
from blindcal.messages import Message
from blindcal.stats.figure import Figure
from blindcal.stats.paired import kappa_difference

MOST_ITEMS = 0.8
"""A member that answers fewer of the jury's items may owe its kappa to skipping the hard ones."""
Outcome = Literal["better", "worse", "unclear"]
OUTCOMES: dict[int | None, Outcome] = {1: "better", -1: "worse"}


class BestMember(Finding):
    """The member with the highest kappa, which is quadratic on a scale."""

    name: str
    gain: Figure
    """The jury's kappa minus this member's, on the items where both have a verdict."""
    outcome: Outcome
    """Of the jury. Unless it is `better`, this member alone does as well for less."""
    unanswered: int
    """Labelled items on which the jury has a verdict, and this member has none."""


class JuryFindings(Finding):
    weights: dict[str, float | None]
    """By member, as final labels use them. A negative weight counts a vote against its label."""
    missing_votes: dict[str, int]
    """By member: the items with a jury verdict on which that member has no vote."""
    items: int
    """Those on which some member has a vote."""
    fitted_on: int | None
    """How many labelled items the weights were fitted on. Null if an earlier run fitted them."""
    note: Message | None
    """Why there are no weights."""
    best_member: BestMember | None
    fit: JuryFit | None

    @property
    def shares(self) -> dict[str, float]:
        """Each weight over the sum of their sizes."""
        known = {name: weight for name, weight in self.weights.items() if weight is not None}
        total = sum(map(abs, known.values())) or 1
        return {name: weight / total for name, weight in known.items()}


def measure_jury(question: Question, judge: JudgeFacts) -> JuryFindings | None:
    if (jury := question.jury_of(judge)) is None:
        return None
    fit, ballots = jury.fit, question.ballots_of(judge)
    weights = fit.model.weights if fit else [None] * len(ballots.members)
    missing = np.isnan(ballots.votes[:, :, 0]).sum(axis=0).tolist()
    return JuryFindings(
        weights=dict(zip(ballots.members, weights, strict=True)),
        missing_votes=dict(zip(ballots.members, missing, strict=True)),
        items=len(ballots.keys),
        fitted_on=None if jury.is_frozen else len(jury.cross_fitted),
        note=jury.why_none,
        best_member=_best_member(question, judge) if fit else None,
        fit=fit,
    )


def _best_member(question: Question, judge: JudgeFacts) -> BestMember | None:
    scheme, own = question.scheme, question.compare(judge)
    headline = section_for(scheme.kind).headline
    ranked = [
        (
            len(question.compare(member).keys) >= MOST_ITEMS * len(own.keys),
            kappa,
            member.name,
            member,
        )
        for member in judge.members
        if (kappa := measure_agreement(question, member).figure(headline).value) is not None
    ]
    if not ranked:
        return None
    best = max(ranked)[-1]
    given = question.gold, question.labels_of(judge), question.labels_of(best)
    both = np.array([key in given[1] and key in given[2] for key in question.gold], bool)
    keys = [key for key, kept in zip(question.gold, both, strict=True) if kept]
    labels = scheme.label_names
    codes = np.array([[labels.index(each[key]) for each in given] for key in keys], np.intp)
    closeness = np.array([[scheme.closeness(one, other) for one in labels] for other in labels])
    losses = closeness.max() - closeness
    gain = kappa_difference(codes.reshape(-1, 3), losses, question.gold_design[both])
    return BestMember(
        name=best.name,
        gain=gain,
        outcome=OUTCOMES.get(gain.sign, "unclear"),
        unanswered=len(own.keys) - len(keys),
    )
