"""The corrected rate or mean rating of each slice, through the report's code."""

from functools import partial

import numpy as np

from benchmarks.coverage.bench import COVERS, Interval
from benchmarks.coverage.differences import SKEWED_RATINGS, Case, is_scale, study, truth_of
from blindcal.analysis.systems.subsets import measure_slices

REPLICATIONS, SIZES = 800, (60, 200)
NAMES = ["First slice", "Second slice", "Third slice"]
RATES = np.array([[0.5, 0.98, 0.55], [0.2, 0.7, 0.95], [0.05, 0.8, 0.9]])
RATINGS = np.vstack([SKEWED_RATINGS, [0.2, 0.2, 0.2, 0.2, 0.2, 0]])
CASES = {
    "Rates": Case(RATES, False),
    "Rates, groups of five": Case(RATES, False, group_size=5),
    "Rates, by verdict, missing verdicts": Case(RATES, False, by_verdict=True, missing=0.4),
    "Mean ratings": Case(RATINGS, False),
}


def trial(case, rng, n):
    slices = measure_slices(*study(rng, case, n, "slice_keys"))["part"]
    label = None if is_scale(case) else "yes"
    return {
        name: Interval(slices[str(at)].rate_of(label).corrected, truth_of(case, at))
        for at, name in enumerate(NAMES)
    }


def run(bench):
    trials = {name: partial(trial, case) for name, case in CASES.items()}
    bench.table(trials, SIZES, dict.fromkeys(NAMES, COVERS))
