"""The true rate: each label's share of all judged items, raw and corrected by people's labels."""

from dataclasses import replace

import numpy as np

from blindcal.analysis.base import Finding
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.outcomes import OutcomeVariable, label_outcomes, rating_outcome
from blindcal.analysis.question import Question
from blindcal.messages import message
from blindcal.stats.figure import Figure
from blindcal.stats.means import mean
from blindcal.stats.proportion import proportion
from blindcal.stats.rates import Corrected, corrected_mean

NOT_RANDOM = message(
    "rate_not_random", "This holds only if the imported labels are a random sample of the items."
)
NO_VERDICT = message(
    "rate_without_verdicts", "Items without a verdict ({missing:,}) count for no label."
)
UNCORRECTED = message(
    "rate_uncorrected",
    "Some separately sampled parts of the data have no labels, so nothing corrects them.",
)


class Rate(Finding):
    judge_only: Figure
    corrected: Figure
    labels_worth: int | None
    """How many more labels the same precision would take without the judge."""


def measure_rates(question: Question, judge: JudgeFacts) -> dict[str, Rate]:
    outcomes = label_outcomes(question, judge)
    shares = {str(each.label): _rate(question, judge, each) for each in outcomes}
    if len(outcomes) == 2 and _are_opposite(*outcomes):
        first, second = shares  # one estimate, which the draws' noise would show as two
        worth = {"labels_worth": shares[first].labels_worth}
        shares[second] = shares[second].model_copy(update=worth)
    return shares


def _rate(question: Question, judge: JudgeFacts, outcome: OutcomeVariable) -> Rate:
    raw = proportion(outcome.raw == 1, outcome.census.design)
    if missing := int(np.isnan(outcome.raw).sum()):
        raw = replace(raw, note=NO_VERDICT(missing=missing))
    corrected = outcome.corrected_share()
    if corrected.extra_labels and outcome.strata.any() and not question.defines_strata(judge):
        # What the strata alone are worth is not this judge's doing.
        silent = np.zeros_like(outcome.cells)
        alone = replace(outcome, cells=silent, predicted=silent.astype(float)).corrected_share()
        extra = max(corrected.extra_labels - (alone.extra_labels or 0), 0)
        corrected = corrected._replace(extra_labels=extra)
    return beside(question, raw, corrected)


def _are_opposite(first: OutcomeVariable, second: OutcomeVariable) -> bool:
    sums = np.r_[first.predicted + second.predicted, first.truths + second.truths]
    return bool((np.isnan(sums) | (sums == 1)).all())


def measure_mean_rating(question: Question, judge: JudgeFacts) -> Rate | None:
    if question.why_no_verdicts(judge) or not (outcome := rating_outcome(question, judge)):
        return None
    census, answered, bounds = outcome.census, outcome.answered, outcome.bounds
    raw = mean(outcome.raw[answered], census.design[answered], bounds)
    return beside(question, raw, corrected_mean(census, outcome.filled, outcome.truths, bounds))


def beside(question: Question, raw: Figure, corrected: Corrected) -> Rate:
    figure, extra = corrected
    if question.decided_design.gap:
        figure, extra = Figure(note=UNCORRECTED), None
    elif figure.value is not None and not question.is_known_random:
        figure = replace(figure, note=NOT_RANDOM)
    worth = None if extra is None else round(extra)
    return Rate(judge_only=raw, corrected=figure, labels_worth=worth)
