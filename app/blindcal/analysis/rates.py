"""The true rate: each label's share of all judged items, raw and corrected by people's labels."""

from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean

import numpy as np

from blindcal.analysis.base import Finding
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Answer, Question
from blindcal.messages import message
from blindcal.stats.design import Design, encode
from blindcal.stats.figure import Figure
from blindcal.stats.means import mean
from blindcal.stats.proportion import proportion
from blindcal.stats.rates import Census, Corrected, corrected_mean, corrected_share

NOT_RANDOM = message(
    "rate_not_random", "This holds only if the imported labels are a random sample of the items."
)
NO_VERDICT = message(
    "rate_without_verdicts", "Items without a verdict ({missing:,}) count for no label."
)
UNCORRECTED = message("rate_uncorrected", "Some strata have no labels, so nothing corrects them.")


class Rate(Finding):
    judge_only: Figure
    corrected: Figure
    labels_worth: int | None
    """How many more labels the same precision would take without the judge."""


def measure_rates(question: Question, judge: JudgeFacts) -> dict[str, Rate]:
    if question.why_no_verdicts(judge):
        return {}
    threshold = question.threshold_of(judge)
    if not (threshold and threshold.cross_fitted):
        return _rates(question, judge, question.labels_of(judge))
    # The correction holds only if labelled and unlabelled items get their verdicts alike.
    dealt = question.cut(judge, threshold.dealt_over(question.scores_of(judge)))
    labels = {key: each.label for key, each in dealt.items() if each.label is not None}
    shipped = _rates(question, judge, question.labels_of(question.as_shipped(judge)))
    return {
        label: rate.model_copy(update={"judge_only": shipped[label].judge_only})
        for label, rate in _rates(question, judge, labels).items()
    }


def _rates(question: Question, judge: JudgeFacts, verdicts: dict[str, Answer]) -> dict[str, Rate]:
    keys, census = _census(question, judge, question.decisions, question.decided_design)
    labels_in = question.scheme.labels_in
    given = [frozenset(labels_in(verdicts[key])) if key in verdicts else None for key in keys]
    golds = [None if gold is None else labels_in(gold) for gold in question.decisions.values()]
    strata = encode([question.evidence.sample.frame.get(key) for key in keys])
    missing = np.array([each is None for each in given], bool)
    # One set of cells for every label, where there can be one, makes the shares add up to 1.
    exclusive = encode(given) if all(len(each) == 1 for each in given if each is not None) else None
    shares = {}
    for label in question.scheme.label_names:
        says_so = np.array([each is not None and label in each for each in given], bool)
        cells = says_so + 2 * missing if exclusive is None else exclusive
        truths = np.array([np.nan if gold is None else label in gold for gold in golds], float)
        raw = proportion(says_so, census.design)
        if missing.any():
            raw = replace(raw, note=NO_VERDICT(missing=int(missing.sum())))
        corrected = corrected_share(census, strata, cells, says_so, truths)
        if corrected.extra_labels and strata.any() and not question.defines_strata(judge):
            # What the strata alone are worth is not this judge's doing.
            silent = np.zeros(len(keys), bool)
            alone = corrected_share(census, strata, silent.astype(np.intp), silent, truths)
            extra = max(corrected.extra_labels - (alone.extra_labels or 0), 0)
            corrected = corrected._replace(extra_labels=extra)
        shares[label] = beside(question, raw, corrected)
    has_one_label_each = all(len(each) == 1 for each in (*given, *golds) if each is not None)
    if len(shares) == 2 and has_one_label_each:
        first, second = shares  # one estimate, which the draws' noise would show as two
        worth = {"labels_worth": shares[first].labels_worth}
        shares[second] = shares[second].model_copy(update=worth)
    return shares


def measure_mean_rating(question: Question, judge: JudgeFacts) -> Rate | None:
    scores = question.scheme.ratings
    if scores is None or question.why_no_verdicts(judge):
        return None
    keys, census = _census(question, judge, question.answers, question.design)
    means = {
        key: fmean(scores[vote.label] for vote in verdict.votes if vote.label is not None)
        for key, verdict in question.verdicts(judge).items()
    }
    bounds = min(scores.values()), max(scores.values())
    given = np.array([means.get(key, np.nan) for key in keys])
    answered = ~np.isnan(given)
    raw = mean(given[answered], census.design[answered], bounds)
    truths = [
        fmean(scores[each.value] for each in answers) for answers in question.answers.values()
    ]
    # The correction holds for any stand-in that does not depend on the labels.
    filled = np.where(answered, given, raw.value or 0)
    return beside(question, raw, corrected_mean(census, filled, np.array(truths), bounds))


def beside(question: Question, raw: Figure, corrected: Corrected) -> Rate:
    figure, extra = corrected
    if question.decided_design.gap:
        figure, extra = Figure(note=UNCORRECTED), None
    elif figure.value is not None and not question.is_known_random:
        figure = replace(figure, note=NOT_RANDOM)
    worth = None if extra is None else round(extra)
    return Rate(judge_only=raw, corrected=figure, labels_worth=worth)


def _census(
    question: Question, judge: JudgeFacts, labelled: Iterable[str], sample: Design
) -> tuple[list[str], Census]:
    """The keys of the judged items, and where the labelled ones are among them."""
    places = {item.key: place for place, item in enumerate(question.asked_of(judge))}
    found = np.array([places[key] for key in labelled], np.intp)
    return list(places), Census(question.judged_design(judge), found, sample)
