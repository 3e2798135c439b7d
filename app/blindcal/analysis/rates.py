"""The true rate: each label's share of all judged items, raw and corrected by people's labels."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.stats.design import encode
from blindcal.stats.figure import Figure
from blindcal.stats.means import mean
from blindcal.stats.proportion import proportion
from blindcal.stats.rates import Census, Corrected, corrected_mean, corrected_share

NOT_RANDOM = "This holds only if the imported labels are a random sample of the items."


def measure_rates(question: Question, judge: JudgeFacts) -> dict[str, Any]:
    keys = [item.key for item in question.asked_of(judge)]
    places = {key: place for place, key in enumerate(keys)}
    labelled = np.array([places[key] for key in question.decisions], np.intp)
    census = Census(question.judged_design(judge), labelled, question.decided_design)
    found: dict[str, Any] = {"rates": _shares(question, judge, keys, census)}
    if question.scheme.is_a_scale and (scores := question.scheme.scores):
        labelled = np.array([places[key] for key in question.answers], np.intp)
        census = replace(census, labelled=labelled, sample=question.design)
        found["mean_rating"] = _mean_rating(question, judge, keys, census, scores)
    return found


def _shares(
    question: Question, judge: JudgeFacts, keys: list[str], census: Census
) -> dict[str, Any]:
    labels_in, verdicts = question.scheme.labels_in, question.labels_of(judge)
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
            raw = replace(raw, note=f"No verdict on {missing.sum():,}; those count for no label.")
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
        first, second = shares.values()  # one estimate, which the draws' noise would show as two
        second["labels_worth"] = first["labels_worth"]
    return shares


def _mean_rating(
    question: Question,
    judge: JudgeFacts,
    keys: list[str],
    census: Census,
    scores: Mapping[str, float],
) -> dict[str, Any]:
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


def beside(question: Question, raw: Figure, corrected: Corrected) -> dict[str, Any]:
    figure, extra = corrected
    if question.decided_design.gap:
        figure, extra = Figure(note="Some strata have no labels, so nothing corrects them."), None
    elif figure.value is not None and not question.is_known_random:
        figure = replace(figure, note=NOT_RANDOM)
    return {
        "judge_only": raw,
        "corrected": figure,
        "labels_worth": None if extra is None else round(extra),
    }
