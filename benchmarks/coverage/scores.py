"""AUROC and a fitted threshold, through the report's code."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from benchmarks.coverage.bench import COVERS, Interval
from benchmarks.coverage.populations import (
    binary,
    kappa_of,
    noise,
    question_of,
    sample,
    settings_of,
)
from blindcal.analysis.by_section import measure_agreement
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.rates import measure_rates
from blindcal.config.scores import Scoring
from blindcal.sampling.by_verdict import BAND_STARTS
from blindcal.schemes.votes import Verdict
from blindcal.stats.ranks import auroc

REPLICATIONS, SIZES, ITEMS = 600, (50, 200), 1000
SETTINGS = settings_of(group_key="group")


class Case(NamedTuple):
    prevalence: float
    gap: float
    """Between the mean scores of the two labels, in standard deviations."""
    by_score: bool = False
    group_size: int = 1


CASES = {
    "Balanced": Case(0.5, 2),
    "10% positive": Case(0.1, 2),
    "10% positive, sampled by score": Case(0.1, 2, by_score=True),
    "30% positive, groups of five": Case(0.3, 2, group_size=5),
    "Random numbers": Case(0.3, 0),
}


def study(rng, case, n):
    positive = noise(rng, ITEMS, case.group_size) < norm.ppf(case.prevalence)
    scores = noise(rng, ITEMS, case.group_size) + case.gap * positive
    strata, places = None, range(n)
    if case.by_score:
        strata = np.digitize(scores, np.quantile(scores, BAND_STARTS[1:]))
        places = sample(rng, strata, n)[0]
    verdicts = {str(at): Verdict([], score=score) for at, score in enumerate(scores.tolist())}
    judge = JudgeFacts("judge", "", {"q": verdicts}, scoring=Scoring(positive="yes"))
    groups = np.arange(ITEMS) // case.group_size
    return question_of(SETTINGS, judge, positive, places, strata, group=groups), judge


def trial(case, rng, n):
    question, judge = study(rng, case, n)
    if (threshold := question.threshold_of(judge).value) is None:
        return {}
    joint = binary(case.prevalence, norm.sf(threshold - case.gap), norm.cdf(threshold))
    scores = np.array([*map(question.scores_of(judge).get, question.gold)])
    positive = np.array([*question.gold.values()]) == "yes"
    found = measure_agreement(question, judge)
    weights = question.gold_design.weights
    in_sample = np.bincount(2 * positive + (scores >= threshold), weights / weights.sum(), 4)
    area = auroc(scores, positive, question.gold_design)
    return {
        "AUROC": Interval(area, norm.cdf(case.gap / np.sqrt(2))),
        "Kappa": Interval(found.cohen_kappa, kappa_of(joint)),
        "Accuracy": Interval(found.accuracy, joint.trace()),
        "Rate": Interval(measure_rates(question, judge)["yes"].corrected, case.prevalence),
        "Bias of kappa": found.cohen_kappa.value - kappa_of(joint),
        "Bias in-sample": kappa_of(in_sample.reshape(2, 2)) - kappa_of(joint),
    }


def run(bench):
    columns = dict.fromkeys(["AUROC", "Kappa", "Accuracy", "Rate"], COVERS)
    columns |= dict.fromkeys(["Bias of kappa", "Bias in-sample"], "{:+z.2f}")
    bench.table({name: partial(trial, case) for name, case in CASES.items()}, SIZES, columns)
