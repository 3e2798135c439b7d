"""From the members' votes to a jury's verdicts. Fitted weights never decide their own items."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from blindcal.analysis.juries.ballots import Ballots
from blindcal.analysis.juries.fit import JuryFit
from blindcal.analysis.thresholds import dealt, in_key_order
from blindcal.messages import Message, message
from blindcal.schemes.base import Scheme
from blindcal.schemes.votes import Verdict, Vote
from blindcal.stats.design import Design
from blindcal.stats.figure import Codes, Flags
from blindcal.stats.jury import ChoiceFit, ScaleFit, fit_choices, fit_scale
from blindcal.stats.thresholds import FEWEST_OF_A_CLASS, deal_folds

FEWEST_ITEMS = 20

TOO_FEW = message(
    "jury_too_few",
    "Fitting a jury takes {fewest} independent items with a human label and a member's vote, and "
    "there are {count}. Label more items.",
)
ONE_LABEL = message(
    "jury_one_label",
    "Fitting a jury takes two different human labels, each on {fewest} independent items. "
    "Label more items.",
)
NOT_FITTED = message(
    "jury_not_fitted", "The jury's weights have not been fitted yet, so it gives no verdict."
)
OTHER_TYPE = message(
    "jury_other_type", "A jury cannot answer a multiselect or span question, so it has no verdicts."
)


@dataclass(frozen=True)
class Jury:
    fit: JuryFit | None = None
    """The one that final labels use."""
    why_none: Message | None = None
    cross_fitted: Mapping[str, int] = field(default_factory=dict)
    """By item that `fit` was fitted on: its fold."""
    fold_models: Sequence[ChoiceFit | ScaleFit] = ()
    """For each fold, what the other folds give."""
    is_frozen: bool = False
    """It was fitted on other labels."""

    def applied(self, ballots: Ballots) -> dict[str, Verdict]:
        if self.fit is None:
            return {}
        folds = np.array([self.cross_fitted.get(key, -1) for key in ballots.keys], np.intp)
        models = [*self.fold_models, self.fit.model]
        verdicts: dict[str, Verdict] = {}
        for fold in np.unique(folds):
            verdicts |= _decide(models[fold], ballots, np.flatnonzero(folds == fold))
        return {key: verdicts[key] for key in ballots.keys}

    def dealt_over(self, keys: Iterable[str]) -> "Jury":
        """Gives the other items the folds' weights too, so that all are treated alike."""
        return replace(self, cross_fitted=dealt(self.cross_fitted, keys))


def fit_jury(scheme: Scheme, ballots: Ballots, gold: Mapping[str, str], design: Design) -> Jury:
    """On the items that have a human label and a vote. `design` is in step with `gold`."""
    keys, part = in_key_order(gold, ballots.places, design)
    if part.group_count < FEWEST_ITEMS:
        return Jury(why_none=TOO_FEW(fewest=FEWEST_ITEMS, count=part.group_count))
    wanted = np.array([ballots.labels.index(gold[key]) for key in keys], np.intp)
    if sum(part[wanted == each].group_count >= FEWEST_OF_A_CLASS for each in set(wanted)) < 2:
        return Jury(why_none=ONE_LABEL(fewest=FEWEST_OF_A_CLASS))
    votes = ballots.votes[ballots.rows_of(keys)]

    def fitted_on(chosen: Flags) -> ChoiceFit | ScaleFit:
        given = votes[chosen], wanted[chosen], part.weights[chosen]
        if ratings := scheme.ratings:
            return fit_scale(*given, np.array([ratings[label] for label in ballots.labels]))
        return fit_choices(*given, ballots.are_scores)

    folds = deal_folds(wanted, part)
    return Jury(
        JuryFit(members=ballots.members, labels=ballots.labels, model=fitted_on(folds >= 0)),
        cross_fitted=dict(zip(keys, folds.tolist(), strict=True)),
        fold_models=[fitted_on(folds != fold) for fold in range(folds.max() + 1)],
    )


def _decide(model: ChoiceFit | ScaleFit, ballots: Ballots, rows: Codes) -> dict[str, Verdict]:
    votes, labels = ballots.votes[rows], ballots.labels
    codes, confidences = model.decide(votes)
    # To measure position bias, the jury also votes on each order that all its voters were shown.
    in_order = {}
    for order, table in ballots.by_order.items():
        is_whole = (np.isnan(table[rows]) == np.isnan(votes)).all(axis=(1, 2))
        in_order[order] = np.where(is_whole, model.decide(table[rows])[0], -1).tolist()
    alone, verdicts = [Vote(label) for label in labels], {}
    decided = zip(rows.tolist(), codes.tolist(), confidences.tolist(), strict=True)
    for at, (row, code, confidence) in enumerate(decided):
        verdict = Verdict([alone[code]], labels[code], confidence)
        if in_order:
            own = {order: labels[each[at]] for order, each in in_order.items() if each[at] >= 0}
            verdict = _of_a_pair(
                verdict, own if len(own) > 1 else {min(own or in_order): labels[code]}
            )
        verdicts[ballots.keys[row]] = verdict
    return verdicts


def _of_a_pair(verdict: Verdict, by_order: dict[str, str]) -> Verdict:
    """The label weighs both orders together, so it stands even where they differ."""
    return Verdict(
        [Vote(label, order=order) for order, label in by_order.items()],
        verdict.label,
        verdict.confidence,
        detail={"outcome": verdict.label, "by_order": dict(by_order)},
    )
