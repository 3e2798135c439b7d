"""One system minus another, and the winners that are named, through the report's code."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from benchmarks.coverage.bench import COVERS, SHARE, WIDTH, Interval
from benchmarks.coverage.populations import (
    judge_of,
    question_of,
    ratings,
    sample,
    settings_of,
    yes_or_no,
)
from blindcal.analysis.systems.comparison import tested_differences
from blindcal.stats.design import encode

REPLICATIONS, SIZES, ITEMS = 800, (60, 200), 480
MOST_FALSE_WINNERS = 0.05
# A row for each system: its rate, and the judge's sensitivity and specificity on its answers.
FAIR = np.array([[0.6, 0.9, 0.9], [0.7, 0.9, 0.9]])
BIASED = np.array([[0.6, 0.98, 0.55], [0.7, 0.85, 0.95]])
RARE_FAILURES = np.array([[0.93, 0.99, 0.4], [0.96, 0.92, 0.9]])
FOUR_EQUAL = np.array([[0.7, 0.98, 0.55], [0.7, 0.85, 0.95], [0.7, 0.9, 0.9], [0.7, 0.9, 0.8]])
# A row for each system: the share of each rating, and the points that the judge adds.
SKEWED_RATINGS = np.array([[0.05, 0.05, 0.1, 0.3, 0.5, 0.5], [0.03, 0.03, 0.06, 0.23, 0.65, -0.2]])


class Case(NamedTuple):
    systems: np.ndarray
    paired: bool
    group_size: int = 1
    """Of one system's answers, where they are not paired. The sample takes whole groups."""
    by_verdict: bool = False
    missing: float = 0
    """The share of the first system's failures that get no verdict."""


CASES = {
    "Paired, fair judge": Case(FAIR, True),
    "Paired": Case(BIASED, True),
    "Paired, 93% and 96%": Case(RARE_FAILURES, True),
    "Paired, sampled by verdict": Case(BIASED, True, by_verdict=True),
    "Paired, missing verdicts": Case(BIASED, True, missing=0.4),
    "Paired, ratings": Case(SKEWED_RATINGS, True),
    "Not paired": Case(BIASED, False),
    "Not paired, 93% and 96%": Case(RARE_FAILURES, False),
    "Not paired, groups of five": Case(BIASED, False, group_size=5),
    "Not paired, by verdict, missing verdicts": Case(BIASED, False, by_verdict=True, missing=0.4),
    "Not paired, ratings": Case(SKEWED_RATINGS, False),
}
EQUALS = {
    "Four equal systems, paired": Case(FOUR_EQUAL, True),
    "Four equal systems, not paired": Case(FOUR_EQUAL, False),
}


def is_scale(case):
    return case.systems.shape[1] > 3


def truth_of(case, system):
    row = case.systems[system]
    return row[:5] @ np.arange(1, 6) if is_scale(case) else row[0]


def study(rng, case, n, column="system_keys"):
    """The column `part` has each item's row of `case.systems`, and is named in `column`."""
    count, at = len(case.systems), np.arange(ITEMS)
    size = count if case.paired else case.group_size
    part = at % count if case.paired else at // size % count
    rows = case.systems[part]
    if is_scale(case):
        people, verdicts = ratings(rng, rows[:, :5], rows[:, 5], ITEMS, size)
    else:
        people, verdicts = yes_or_no(rng, *rows.T, ITEMS, size)
    verdicts[(part == 0) & (people == 0) & (rng.random(ITEMS) < case.missing)] = -1
    # As in the product's own samples, an input's stratum is the set of its answers' verdicts.
    kinds = encode([*map(frozenset, verdicts.reshape(-1, size).tolist())]) * case.by_verdict
    places = np.flatnonzero(np.isin(at // size, sample(rng, kinds, n // size)[0]))
    settings = settings_of(is_scale(case), group_key="group", **{column: ["part"]})
    judge, strata = judge_of(settings, verdicts), kinds[at // size] if case.by_verdict else None
    columns = {"part": part, "group": at // size}
    return question_of(settings, judge, people, places, strata, **columns), judge


def differences(rng, case, n):
    """The report's differences, without each system's own rates, which take as long again."""
    found = tested_differences(*study(rng, case, n))
    return found if is_scale(case) else [each.for_label("yes") for each in found]


def trial(case, rng, n):
    """The first system is the worse."""
    (found,) = differences(rng, case, n)
    return {
        "Covers": Interval(found.corrected, truth_of(case, 0) - truth_of(case, 1)),
        "Wrong winner, judge alone": found.judge_only.sign == 1,
        "Wrong winner": found.higher == found.first,
        "Right winner": found.higher == found.second,
    }


def trial_of_equals(case, rng, n):
    found = differences(rng, case, n)
    return {
        "Any winner": any(each.higher for each in found),
        "Without the adjustment": any(each.corrected.sign for each in found),
        "Judge alone": any(each.judge_only.sign for each in found),
    }


def run(bench):
    columns = {"Covers": COVERS, "Covers: width": WIDTH, "Wrong winner, judge alone": "{:.0%}"}
    columns |= {"Wrong winner": SHARE, "Right winner": "{:.0%}"}
    bench.table({name: partial(trial, case) for name, case in CASES.items()}, SIZES, columns)

    columns = dict.fromkeys(["Any winner", "Without the adjustment", "Judge alone"], SHARE)
    trials, bench = (
        {name: partial(trial_of_equals, e) for name, e in EQUALS.items()},
        bench.fewer(2),
    )
    by_chance = binom.ppf(0.99, bench.replications, MOST_FALSE_WINNERS) / bench.replications
    for name, by_size in bench.table(trials, SIZES, columns).items():
        bench.require(all(each["Any winner"] <= by_chance for each in by_size.values()), name)
