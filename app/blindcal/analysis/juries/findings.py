"""A jury's weights, and whether it beats its best member."""

from typing import Literal

import numpy as np

from blindcal.analysis.base import Finding
from blindcal.analysis.by_section import measure_agreement
from blindcal.analysis.evidence import FEWEST_TO_TEST, JudgeFacts
from blindcal.analysis.juries.fit import JuryFit
from blindcal.analysis.phrases import ITEMS, estimate
from blindcal.analysis.question import Question
from blindcal.analysis.sections import section_for
from blindcal.messages import Message, message, plural, sentences
from blindcal.stats.figure import Figure
from blindcal.stats.paired import kappa_difference

MOST_ITEMS = 0.8
"""A member that answers fewer of the jury's items may owe its kappa to skipping the hard ones."""
MANY_UNANSWERED = 0.05
Outcome = Literal["better", "worse", "unclear"]
OUTCOMES: dict[int | None, Outcome] = {1: "better", -1: "worse"}

GAIN = message("jury_gain", "Difference in kappa ({jury} − {member}): {gain}, on {items}.")
CONCLUSIONS = {
    "better": message("jury_better", "{jury} is clearly better than its best member, {member}."),
    "unclear": message(
        "jury_unclear",
        "{jury} is not worth its cost on this evidence: it is not clearly better than {member} "
        "alone.",
    ),
    "worse": message(
        "jury_worse", "{jury} is not worth its cost: it is clearly worse than {member} alone."
    ),
}
BETTER_THAN_ONE = message(
    "jury_better_than_one",
    "{jury} is clearly better than {member}, the best of the members that answer most items.",
)
PASSED_OVER = message(
    "jury_passed_over",
    "{member} has a higher kappa than {best}, {kappa:number}, but on only {answered:,} of the "
    "jury's {total:,} labelled items.",
)
NO_GAIN_ALONE = message(
    "jury_of_one_no_gain", "{jury} recalibrates {member}, and is not clearly better for it."
)
ONLY_MORE_ITEMS = message(
    "jury_only_more_items",
    "{jury} answers more items than {member}, but is not clearly better where both answer.",
)
UNANSWERED = plural(
    "jury_answers_more",
    "The jury also has a verdict on {count:,} labelled item where {member} has none.",
    "The jury also has a verdict on {count:,} labelled items where {member} has none.",
)


class BestMember(Finding):
    """The member with the highest kappa, which is quadratic on a scale."""

    name: str
    gain: Figure
    """The jury's kappa minus this member's, on the items where both have a verdict."""
    outcome: Outcome
    """Of the jury, by the interval of `gain`."""
    unanswered: int
    """Labelled items on which the jury has a verdict, and this member has none."""
    conclusion: Message
    evidence: Message
    passed_over: Message | None = None
    """About the members that have a higher kappa, but on too few of the jury's items."""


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
    own, headline = question.compare(judge), section_for(question.scheme.kind).headline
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
    _, its_kappa, _, chosen = max(ranked)
    best = beside_member(question, judge, chosen)
    higher = [
        sentences(
            PASSED_OVER(
                member=name,
                best=best.name,
                kappa=kappa,
                answered=len(question.compare(member).keys),
                total=len(own.keys),
            ),
            _difference(judge, name, beside_member(question, judge, member).gain),
        )
        for _, kappa, name, member in ranked
        if kappa > its_kappa
    ]
    if not higher:
        return best
    news = {"passed_over": sentences(*higher)}
    if best.outcome == "better":
        news["conclusion"] = BETTER_THAN_ONE(jury=judge.name, member=best.name)
    return best.model_copy(update=news)


def _difference(jury: JudgeFacts, member: str, gain: Figure) -> Message:
    return GAIN(jury=jury.name, member=member, gain=estimate(gain), items=ITEMS(count=gain.n))


def beside_member(question: Question, judge: JudgeFacts, best: JudgeFacts) -> BestMember:
    scheme, own = question.scheme, question.compare(judge)
    given = question.gold, question.labels_of(judge), question.labels_of(best)
    both = np.array([key in given[1] and key in given[2] for key in question.gold], bool)
    keys = [key for key, kept in zip(question.gold, both, strict=True) if kept]
    labels = scheme.label_names
    codes = np.array([[labels.index(each[key]) for each in given] for key in keys], np.intp)
    closeness = np.array([[scheme.closeness(one, other) for one in labels] for other in labels])
    losses = closeness.max() - closeness
    gain = kappa_difference(codes.reshape(-1, 3), losses, design := question.gold_design[both])
    is_testable = design.group_count >= FEWEST_TO_TEST and not design.gap
    outcome = OUTCOMES.get(gain.sign if is_testable else None, "unclear")
    conclusion, unanswered = CONCLUSIONS[outcome], len(own.keys) - len(keys)
    if outcome != "better" and len(judge.members) == 1:
        conclusion = NO_GAIN_ALONE
    elif outcome == "unclear" and unanswered > MANY_UNANSWERED * len(own.keys):
        conclusion = ONLY_MORE_ITEMS
    return BestMember(
        name=best.name,
        gain=gain,
        outcome=outcome,
        unanswered=unanswered,
        conclusion=conclusion(jury=judge.name, member=best.name),
        evidence=sentences(
            _difference(judge, best.name, gain),
            UNANSWERED(count=unanswered, member=best.name) if unanswered else None,
        ),
    )
