"""A new batch's rate, with new labels and carried over, and the check, through the batch's code."""

from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.coverage.bench import COVERS, SHARE, WIDTH, Interval
from benchmarks.coverage.populations import judge_of, question_of, sample, settings_of, yes_or_no
from blindcal.analysis.batches.errors import ThenAndNow
from blindcal.analysis.batches.rates import BatchEvidence, measure_batch

REPLICATIONS, SIZES, ITEMS, OLD_LABELS = 1000, (20, 50), 500, 200
MOST_FALSE_ALARMS = 0.1
"""The check is three tests, at 5%, 2.5% and 2.5%."""
SETTINGS = settings_of(group_key="group")
BEFORE = (0.3, 0.9, 0.9)


class Case(NamedTuple):
    now: tuple
    """The rate, and the judge's sensitivity and specificity."""
    before: tuple = BEFORE
    group_size: int = 1
    by_verdict: bool = False
    """How the calibration was sampled."""
    missing: float = 0
    """The share of the batch's items with the label that get no verdict."""


CASES = {
    "Rate 50%": Case((0.5, 0.9, 0.9)),
    "Rate 10%": Case((0.1, 0.9, 0.9)),
    "Rate 50%, groups of five": Case((0.5, 0.9, 0.9), group_size=5),
    "Rate 10% to 20%, calibrated by verdict": Case(
        (0.2, 0.8, 0.95), (0.1, 0.8, 0.95), by_verdict=True
    ),
    "Same rate, missing verdicts": Case(BEFORE, missing=0.2),
    "Specificity 80%": Case((0.3, 0.9, 0.8)),
    "Specificity 60%": Case((0.3, 0.9, 0.6)),
}


def judged(rng, shares, n, group_size, *, by_verdict=False, missing=0):
    people, verdicts = yes_or_no(rng, *shares, ITEMS * (2 if by_verdict else 1), group_size)
    verdicts[(people == 1) & (rng.random(len(people)) < missing)] = -1
    strata = verdicts if by_verdict else None
    places = sample(rng, strata, n)[0] if by_verdict else range(n)
    judge, groups = judge_of(SETTINGS, verdicts), np.arange(len(people)) // group_size
    found = question_of(
        SETTINGS, judge, people, places, strata, by_verdict=by_verdict, group=groups
    )
    return found, judge


def trial(case, rng, n):
    then = judged(rng, case.before, OLD_LABELS, case.group_size, by_verdict=case.by_verdict)
    now = judged(rng, case.now, n, case.group_size, missing=case.missing)
    found = measure_batch(BatchEvidence(then[0].evidence, now[0].evidence, {}))["q"].judges["judge"]
    return {
        "New labels": Interval(found.rates["yes"].corrected, case.now[0]),
        "Carried": Interval(ThenAndNow(*then, *now).carried("yes"), case.now[0], errs_alike(case)),
        "Check fires": found.carry_over == "changed",
    }


def errs_alike(case):
    return case.now[1:] == case.before[1:]


def run(bench):
    columns = {"New labels": COVERS, "New labels: width": WIDTH}
    columns |= {"Carried": COVERS, "Carried: width": WIDTH, "Check fires": SHARE}
    trials = {name: partial(trial, case) for name, case in CASES.items()}
    for name, by_size in bench.table(trials, SIZES, columns).items():
        fires = max(each["Check fires"] for each in by_size.values())
        bench.require(fires <= MOST_FALSE_ALARMS or not errs_alike(CASES[name]), f"{name}, alarms")
